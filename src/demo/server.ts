import {
  acceptedContent,
  inputRequired,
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

const REGION_FORM = {
  message: 'Alerts for which region?',
  requestedSchema: {
    type: 'object',
    properties: { region: { type: 'string', enum: ['coast', 'hills'] } },
    required: ['region'],
  },
} satisfies Parameters<typeof inputRequired.elicit>[0];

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
    const page = pageOf(weather, params?.cursor);
    const end = (page + 1) * TOOLS_PER_PAGE;
    return {
      tools: weather.tools.slice(end - TOOLS_PER_PAGE, end),
      nextCursor: end < weather.tools.length ? cursorFor(page + 1) : undefined,
      ...publicFor(TOOL_PAGE_TTLS[page] ?? MINUTE),
    };
  });
  server.setRequestHandler('tools/call', ({ params }) => {
    const text = weather.call(params.name, params.arguments ?? {}, user);
    return {
      content: [{ type: 'text', text: text ?? 'No such tool, or an argument is missing.' }],
      isError: text === undefined,
    };
  });
  server.setRequestHandler('prompts/list', () => ({ prompts: weather.prompts, ...publicFor(2 * MINUTE) }));
  server.setRequestHandler('prompts/get', ({ params }) => ({
    messages: [{ role: 'user', content: { type: 'text', text: params.name.replace('_', ' ') } }],
  }));
  server.setRequestHandler('resources/list', () => ({
    resources: Object.entries(DEMO_URIS)
      .filter(([, uri]) => weather.hasGuide || uri !== DEMO_URIS.guide)
      .map(([name, uri]) => ({ name, uri })),
    ...privateFor(90 * SECOND),
  }));
  server.setRequestHandler('resources/templates/list', () => ({
    resourceTemplates: [{ name: 'station', uriTemplate: 'demo://stations/{name}' }],
    ...publicFor(10 * MINUTE),
  }));
  server.setRequestHandler('resources/read', ({ params: { uri } }, { mcpReq }) => {
    const read = (value: unknown, hints: Hints): { contents: { uri: string; text: string }[] } => ({
      contents: [{ uri, text: typeof value === 'string' ? value : JSON.stringify(value) }],
      ...hints,
    });
    if (uri === DEMO_URIS.forecast) return read(weather.forecast, publicFor(30 * SECOND));
    if (uri === DEMO_URIS.profile)
      return read({ user, units: weather.units.get(user) ?? 'metric' }, privateFor(45 * SECOND));
    if (uri === DEMO_URIS.guide && weather.hasGuide) return read(GUIDE, publicFor(60 * MINUTE));
    if (uri === DEMO_URIS.alerts) {
      if (mcpReq.inputResponses === undefined)
        return inputRequired({ inputRequests: { where: inputRequired.elicit(REGION_FORM) } });
      return read({ alerts: [], ...acceptedContent(mcpReq.inputResponses, 'where') }, privateFor(MINUTE));
    }
    // A station changes with no notification, which Compare with Server brings to light.
    if (uri.startsWith('demo://stations/'))
      return read({ station: uri.split('/').at(-1), ...weather.forecast }, publicFor(20 * SECOND));
    throw new ResourceNotFoundError(uri);
  });
  return server;
}

function cursorFor(page: number): string {
  return Buffer.from(JSON.stringify({ page })).toString('base64url');
}

function pageOf(weather: Weather, cursor: string | undefined): number {
  const page =
    cursor === undefined ? 0 : weather.tools.findIndex((_tool, index) => cursorFor(index) === cursor);
  if (page === -1) throw new ProtocolError(ProtocolErrorCode.InvalidParams, 'Unknown cursor');
  return page;
}
