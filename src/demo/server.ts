import {
  ProtocolError,
  ProtocolErrorCode,
  ResourceNotFoundError,
  Server,
} from '@modelcontextprotocol/server';
import { version } from '../../package.json';
import { DEMO_URIS } from './uris';
import type { Weather } from './weather';

const SECOND = 1_000;
const MINUTE = 60 * SECOND;
const TOOLS_PER_PAGE = 8;
/** Each page has its own clock, and the last one runs out while you watch. */
const TOOL_PAGE_TTLS = [5 * MINUTE, MINUTE, 15 * SECOND];

const GUIDE =
  'Watch a TTL drain, simulate a notification, advance the clock, then access an entry and read its history.';

interface Hints {
  readonly ttlMs: number;
  readonly cacheScope: 'public' | 'private';
}

const publicFor = (ttlMs: number): Hints => ({ ttlMs, cacheScope: 'public' });
const privateFor = (ttlMs: number): Hints => ({ ttlMs, cacheScope: 'private' });

/** `McpServer` does not paginate, so this uses the low-level handlers. */
export function createDemoServer(weather: Weather, user: string): Server {
  const server = new Server(
    { name: 'weather-demo', version },
    {
      capabilities: {
        tools: { listChanged: true },
        prompts: { listChanged: true },
        resources: { listChanged: true, subscribe: true },
      },
      cacheHints: { 'server/discover': publicFor(60 * MINUTE) },
    },
  );

  server.setRequestHandler('tools/list', ({ params }) => {
    const page = pageOf(params?.cursor);
    const end = (page + 1) * TOOLS_PER_PAGE;
    return {
      tools: weather.tools.slice(end - TOOLS_PER_PAGE, end),
      nextCursor: end < weather.tools.length ? cursorFor(page + 1) : undefined,
      ...publicFor(TOOL_PAGE_TTLS[page] ?? MINUTE),
    };
  });
  server.setRequestHandler('tools/call', () => ({
    content: [{ type: 'text', text: JSON.stringify(weather.forecast) }],
  }));
  server.setRequestHandler('prompts/list', () => ({ prompts: weather.prompts, ...publicFor(2 * MINUTE) }));
  server.setRequestHandler('prompts/get', ({ params }) => ({
    messages: [{ role: 'user', content: { type: 'text', text: params.name.replace('_', ' ') } }],
  }));
  server.setRequestHandler('resources/list', () => ({
    resources: Object.entries(DEMO_URIS).map(([name, uri]) => ({ name, uri })),
    ...privateFor(90 * SECOND),
  }));
  server.setRequestHandler('resources/templates/list', () => ({
    resourceTemplates: [{ name: 'station', uriTemplate: 'demo://stations/{name}' }],
    ...publicFor(10 * MINUTE),
  }));
  server.setRequestHandler('resources/read', ({ params: { uri } }) => {
    const read = (value: unknown, hints: Hints): { contents: { uri: string; text: string }[] } => ({
      contents: [{ uri, text: typeof value === 'string' ? value : JSON.stringify(value) }],
      ...hints,
    });
    if (uri === DEMO_URIS.forecast) return read(weather.forecast, publicFor(30 * SECOND));
    if (uri === DEMO_URIS.profile) return read({ user, units: 'metric' }, privateFor(45 * SECOND));
    if (uri === DEMO_URIS.guide) return read(GUIDE, publicFor(60 * MINUTE));
    if (uri.startsWith('demo://stations/'))
      return read({ station: uri.split('/').at(-1) }, publicFor(20 * SECOND));
    throw new ResourceNotFoundError(uri);
  });
  return server;
}

function cursorFor(page: number): string {
  return Buffer.from(JSON.stringify({ page })).toString('base64url');
}

function pageOf(cursor: string | undefined): number {
  const page =
    cursor === undefined ? 0 : TOOL_PAGE_TTLS.findIndex((_ttl, index) => cursorFor(index) === cursor);
  if (page === -1) throw new ProtocolError(ProtocolErrorCode.InvalidParams, 'Unknown cursor');
  return page;
}
