import { homedir } from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import { DEFAULT_IDENTITY } from '../../cache/keys';
import { NOTIFICATIONS } from '../../cache/methods';
import { maskEndpoint } from '../../config/credentials';
import type { Overrides } from '../../config/definition';
import { MASK } from '../../credentials/search';
import type { InjectRequest } from '../../tap/protocol';
import type { TapRemote } from '../../tap/remote';
import { duration } from '../../view/text';
import { launchOf } from '../connector';
import { withoutLinks } from '../safe-text';
import type { Server } from '../server';
import type { Invocation } from './invocation';
import type { Commands } from './register';

/** How long a host is given to refetch before we say that it has not. */
const PATIENCE_MS = 5_000;

export const tapCommands: Commands = {
  async tapServer(invocation, { taps }) {
    const server = await tappable(invocation);
    const label = taps.offer(server);
    if (invocation.interactive) {
      const message = `VS Code's MCP client now lists "${label}". Start it there, and the tap appears under MCP Cache.`;
      void vscode.window.showInformationMessage(withoutLinks(message), 'List MCP Servers').then((choice) => {
        if (choice) void vscode.commands.executeCommand('workbench.mcp.listServer');
      });
    }
    return { label };
  },

  async copyTapConfig(invocation, workbench) {
    const server = await tappable(invocation);
    const { definition } = server;
    const endpoint = maskEndpoint(definition.endpoint);
    const inFolder = (text: string): string =>
      text.replaceAll('${workspaceFolder}', definition.source.folder ?? '.');
    const unlessEmpty = (values: Overrides): Overrides | undefined =>
      Object.keys(values).length > 0 ? values : undefined;
    let entry: object;
    if (endpoint.transport === 'stdio') {
      const envFile = endpoint.envFile && inFolder(endpoint.envFile).replace(/^(~|\$\{userHome\})/, homedir);
      const args = [
        // Few hosts know `envFile`, and Node reads it without its values being copied anywhere.
        ...(envFile ? [`--env-file=${path.resolve(definition.source.folder ?? homedir(), envFile)}`] : []),
        ...workbench.taps.argsFor(server),
        '--',
        ...[endpoint.command, ...endpoint.args].map(inFolder),
      ];
      entry = {
        command: 'node',
        args,
        cwd: inFolder(endpoint.cwd ?? '${workspaceFolder}'),
        env: unlessEmpty(endpoint.env),
      };
    } else {
      const launch = await launchOf(definition, DEFAULT_IDENTITY, workbench, invocation, server.redactor);
      const url = launch.transport === 'stdio' ? undefined : await workbench.taps.relayTo(server, launch);
      entry = { type: 'http', url, headers: unlessEmpty(endpoint.headers) };
    }
    const json = JSON.stringify({ [`${server.name}-tapped`]: entry }, null, 2);
    await vscode.env.clipboard.writeText(json);
    const advice = [
      'Copied. Paste the entry among the servers of another host.',
      json.includes(MASK) && `Put the credentials back where it has ${MASK}.`,
      endpoint.transport !== 'stdio' && 'The tap runs until this window closes.',
    ];
    if (invocation.interactive) void vscode.window.showInformationMessage(advice.filter(Boolean).join(' '));
    return entry;
  },
};

async function tappable(invocation: Invocation): Promise<Server> {
  const server = await invocation.server('any');
  const { endpoint, builtIn, recording, added } = server.definition;
  if (builtIn || recording || added?.isLost)
    throw new Error('Only a server that has a definition of its own can be tapped.');
  if (endpoint.transport === 'sse')
    throw new Error(
      'The tap relays stdio and Streamable HTTP, and this server is on the older SSE transport.',
    );
  if (!vscode.workspace.isTrusted)
    throw new Error('Servers are not tapped in Restricted Mode. Trust this workspace first.');
  return server;
}

/** Delivers a notification to the real host, and watches whether it refetches. */
export async function injectInto(
  server: Server,
  tap: TapRemote,
  request: InjectRequest,
): Promise<{ delivered: boolean; refetchedAfterMs?: number }> {
  const { method, uri } = request;
  let toldAt: number | undefined;
  let finish!: (ms?: number) => void;
  const refetch = new Promise<number | undefined>((resolve) => (finish = resolve));
  const unsubscribe = server.session.journal.subscribe((event) => {
    if (event.type === 'notification' && event.origin === 'simulated') toldAt ??= event.at;
    if (event.type !== 'request' || toldAt === undefined) return;
    const { subject } = event.request;
    if (
      uri === undefined ? NOTIFICATIONS[method].some((list) => list === subject.method) : subject.uri === uri
    )
      finish(event.at - toldAt);
  });
  const timer = setTimeout(finish, PATIENCE_MS);
  try {
    if ((await tap.inject(request)) === 0) {
      server.showOutcome({
        title: `The host is not listening for ${method}, so it could not be told.`,
        lines: [],
        failed: true,
      });
      return { delivered: false };
    }
    const told = `The host was sent ${method} (simulated)`;
    server.showOutcome({ title: `${told}. Waiting for it to refetch…`, lines: [] });
    const refetchedAfterMs = await refetch;
    const verdict =
      refetchedAfterMs === undefined
        ? `did not refetch within ${duration(PATIENCE_MS)}. It may be waiting until it next needs the result, which is correct`
        : `refetched ${duration(refetchedAfterMs)} later`;
    server.showOutcome({ title: `${told}, and ${verdict}.`, lines: [] });
    return { delivered: true, refetchedAfterMs };
  } finally {
    clearTimeout(timer);
    unsubscribe();
  }
}
