import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import assert from 'node:assert/strict';
import { Session } from '../../src/client/session';
import { resolveLaunch } from '../../src/config/launch';
import { connect } from '../../src/mcp/connect';
import { ms, print, race, times, withServer } from './measure';

export const TOOLS = { identity: 'default', subject: { method: 'tools/list' } } as const;

export async function ourClient(url: string, options = {}) {
  const definition = {
    name: 'bench',
    source: {},
    endpoint: { transport: 'http', url, headers: {} },
    inputs: [],
  };
  const launch = await resolveLaunch(definition, {}, { env: {}, home: '' });
  const session = new Session({
    name: 'bench',
    sharesPublic: true,
    log: () => undefined,
    connector: (_identity, events, { signal }) =>
      connect(launch, events, { signal, timeoutMs: 30_000, supervisorPath: '' }),
    ...options,
  });
  await session.connect();
  return session;
}

export async function sdkClient(url: string) {
  const client = new Client(
    { name: 'bench', version: '1' },
    { versionNegotiation: { mode: 'auto' }, listMaxPages: 0 },
  );
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  return client;
}

export function cache() {
  return withServer(async (origin) => {
    const rows = [];
    for (const tools of [10, 1_000, 10_000]) {
      const url = `${origin}/${tools}/100`;
      const [session, sdk] = [await ourClient(url), await sdkClient(url)];
      const ours = async (source: string) => {
        const result = await session.access(TOOLS);
        assert.ok(result.source === source && result.items.length === tools);
      };
      const theirs = async (cacheMode?: 'refresh') =>
        assert.equal((await sdk.listTools(undefined, { cacheMode })).tools.length, tools);
      const cold = await race(
        tools > 1_000 ? 40 : 400,
        () => (session.clear(), ours('server')),
        () => theirs('refresh'),
      );
      const warm = await race(300, () => ours('cache'), theirs);
      rows.push({
        tools,
        'warm, ours': ms(warm[0]),
        'warm, SDK': ms(warm[1]),
        'faster by': times(warm[1] / warm[0]),
        'cold, ours': ms(cold[0]),
        'cold, SDK': ms(cold[1]),
        "of the SDK's time": times(cold[0] / cold[1]),
      });
      await Promise.all([session.disconnect(), sdk.close()]);
    }
    print("One access to the tool list, beside the SDK's cache (100 tools a page, loopback HTTP)", rows);
  });
}
