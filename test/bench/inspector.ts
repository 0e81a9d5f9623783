import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { folderWith } from '../integration/cli';
import { launchBrowser } from '../launcher/code-server.mjs';
import { CACHE } from '../launcher/paths.mjs';
import { writeFiles } from '../launcher/profile.mjs';
import { codeServerCommand, run } from '../launcher/tools.mjs';
import { Editor } from '../ui/workbench';
import { audit, runNode } from './commands';
import { median, ms, print, race, time, times, withServer } from './measure';

const INSPECTOR = '@modelcontextprotocol/inspector@2.19';
const ROUNDS = 5;

/** The Inspector needs Node 22, which code-server has with it. */
function installInspector() {
  const folder = path.join(CACHE, 'inspector');
  const script = path.join(folder, 'node_modules', '.bin', 'mcp-inspector');
  if (!existsSync(script)) {
    writeFiles(folder, { 'package.json': {} });
    run('npm', ['install', INSPECTOR], { cwd: folder });
  }
  return [codeServerCommand()[0], script];
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  server.close();
  return String(port);
}

/** It is told the revision, where we detect it. */
function settingsFor(url: string) {
  const home = folderWith({
    'mcp.json': { mcpServers: { bench: { type: 'streamable-http', url, protocolEra: 'modern' } } },
  });
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    HOST: '127.0.0.1',
    MCP_AUTO_OPEN_ENABLED: 'false',
    MCP_INSPECTOR_SECRET_STORE: 'memory',
  };
  return { args: ['--config', path.join(home, 'mcp.json')], env };
}

async function theirsOnScreen([node, script]: string[], url: string, tools: number) {
  const { args, env } = settingsFor(url);
  const ports = {
    CLIENT_PORT: await freePort(),
    MCP_SANDBOX_PORT: await freePort(),
    MCP_APP_ORIGIN_PORT: await freePort(),
  };
  const child = spawn(node, [script, '--web', ...args], { env: { ...env, ...ports } });
  const browser = await launchBrowser();
  try {
    let address;
    for await (const line of createInterface({ input: child.stdout }))
      if ((address = /http:\S+TOKEN\S+/.exec(line)?.[0])) break;
    const samples = [];
    for (let round = 0; round < ROUNDS; round += 1) {
      const page = await browser.newPage({ viewport: { width: 1440, height: 860 } });
      await page.goto(address.replace('localhost', '127.0.0.1'));
      const toggle = page.getByRole('switch').first();
      await toggle.waitFor({ state: 'attached' });
      await page.waitForTimeout(1_000);
      samples.push(
        await time(async () => {
          await toggle.dispatchEvent('click');
          await page
            .locator('label', { hasText: /^Tools$/ })
            .first()
            .dispatchEvent('click');
          await page.waitForFunction(
            (last) => document.body.textContent.includes(last),
            `tool_${tools - 1}`,
            { timeout: 120_000 },
          );
        }),
      );
      await page.close();
    }
    return median(samples);
  } finally {
    await browser.close();
    child.kill();
  }
}

async function oursOnScreen(url: string, tools: number) {
  const editor = await new Editor().start({ files: { '.vscode/mcp.json': { servers: { bench: { url } } } } });
  try {
    await editor.openSidebar();
    await editor.treeItem('bench').click();
    const samples = [];
    for (let round = 0; round < ROUNDS; round += 1) {
      const connect = editor.panel.getByRole('button', { name: 'Connect to Server' });
      const frame = await (await connect.elementHandle()).ownerFrame();
      await editor.page.waitForTimeout(1_000);
      samples.push(
        await time(async () => {
          await connect.dispatchEvent('click');
          await frame.waitForFunction(
            (size) => [size, 'tool_0'].every((text) => document.body.textContent.includes(text)),
            `${tools.toLocaleString('en')} tools`,
          );
        }),
      );
      await editor.command('Disconnect');
      await editor.command('Clear Cache', 'bench');
    }
    return median(samples);
  } finally {
    await editor.stop();
  }
}

export function inspector() {
  const peer = installInspector();
  return withServer(async (origin) => {
    const rows = [];
    for (const tools of [100, 10_000]) {
      const url = `${origin}/${tools}/200`;
      const [ours, theirs] = [await oursOnScreen(url, tools), await theirsOnScreen(peer, url, tools)];
      rows.push({ tools, ours: ms(ours), Inspector: ms(theirs), 'faster by': times(theirs / ours) });
    }
    print(`From Connect to the list on screen, beside ${INSPECTOR} (200 tools a page)`, rows);

    const url = `${origin}/10000/200`;
    const { args, env } = settingsFor(url);
    const list = () =>
      runNode(peer[0], [peer[1], '--cli', ...args, '--server', 'bench', '--method', 'tools/list'], { env });
    const [ours, theirs] = await race(6, () => audit(url), list);
    print("An audit of 10,000 tools, beside the Inspector's command line listing them once", [
      { audit: ms(ours), Inspector: ms(theirs), 'of its time': times(ours / theirs) },
    ]);
  });
}
