import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { writeFiles } from '../launcher/profile.mjs';
import { type Kind, startServer } from '../servers';
import { witness } from '../servers/planting';
import type { Script } from '../servers/script';

const LONGEST_TEST_MS = 60_000;

const tests: { name: string; body: () => Promise<void> }[] = [];
let cleanups: (() => unknown)[] = [];

export const workspace = vscode.workspace.workspaceFolders[0].uri.fsPath;

export function test(name: string, body: () => Promise<void>) {
  tests.push({ name, body });
}

export function afterTest(cleanup: () => unknown) {
  cleanups.unshift(cleanup);
}

export async function runTests(filter: string) {
  const results = [];
  for (const { name, body } of tests.filter((candidate) => candidate.name.includes(filter))) {
    const timeout = sleep(LONGEST_TEST_MS, undefined, { ref: false }).then(() =>
      Promise.reject(new Error('Timed out')),
    );
    const error = await Promise.race([body(), timeout]).then(
      () => undefined,
      (thrown) => String(thrown?.stack ?? thrown),
    );
    results.push({ name, error });
    for (const cleanup of cleanups) await cleanup();
    cleanups = [];
  }
  return results;
}

export function command(id: string, args?: object) {
  return Promise.resolve(vscode.commands.executeCommand(`mcpCache.${id}`, args));
}

export async function eventually(check: () => unknown) {
  for (const deadline = Date.now() + 15_000; ; await sleep(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export function writeConfig(config: unknown) {
  writeFiles(workspace, { '.vscode/mcp.json': config });
  afterTest(async () => {
    writeFiles(workspace, { '.vscode/mcp.json': {} });
    await command('listServers');
  });
}

export async function setSetting(name: string, value: unknown) {
  const update = (to: unknown) =>
    vscode.workspace.getConfiguration('mcpCache').update(name, to, vscode.ConfigurationTarget.Global);
  await update(value);
  afterTest(() => update(undefined));
}

export async function serve(kind: Kind, prepare?: (script: Script) => unknown) {
  const started = await startServer(kind, prepare);
  afterTest(started.close);
  return started;
}

/** A server that echoes its callers, on stdio and at `origin`. */
export async function witnessed() {
  const server = witness();
  const { origin, close } = await server.http();
  afterTest(close);
  return { ...server, origin };
}

/** A server named `test`, connected through the public command. */
export async function connected(kind: Kind, prepare?: (script: Script) => unknown, extra = {}) {
  const started = await serve(kind, prepare);
  writeConfig({ servers: { test: { ...started.entry, ...extra } } });
  const run = (id: string, args = {}) => command(id, { server: 'test', ...args });
  await run('connect');
  started.script.requests = [];
  const entries = async (method = 'tools/list') =>
    (await run('getEntries')).filter((row) => row.method === method);
  return { ...started, run, entries };
}
