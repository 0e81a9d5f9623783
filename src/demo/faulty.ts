import { Server, type Tool } from '@modelcontextprotocol/server';
import { version } from '../../package.json';

const HOUR = 3_600_000;
const STATUS = 'billing://status';

const tool = (name: string): Tool => ({ name, inputSchema: { type: 'object' } });

/** A made-up billing service. Each handler has a mistake that real servers have shipped. */
export function createFaultyServer(user: string): Server {
  const server = new Server(
    { name: 'faulty-demo', version },
    { capabilities: { tools: {}, prompts: {}, resources: {} } },
  );

  // Public, although a guest has fewer tools.
  server.setRequestHandler('tools/list', () => ({
    tools: ['list_invoices', ...(user === 'guest' ? [] : ['refund_payment', 'export_customers'])].map(tool),
    ttlMs: HOUR,
    cacheScope: 'public',
  }));
  // The last page ends in an empty cursor, which is then taken for no cursor at all.
  server.setRequestHandler('prompts/list', ({ params }) => ({
    ...(params?.cursor
      ? { prompts: [{ name: 'dunning_letter' }], nextCursor: '' }
      : { prompts: [{ name: 'summary' }], nextCursor: '2' }),
    ttlMs: HOUR,
    cacheScope: 'private',
  }));
  // Seconds, where milliseconds are wanted.
  server.setRequestHandler('resources/list', () => ({
    resources: [{ name: 'status', uri: STATUS }],
    ttlMs: 300,
    cacheScope: 'private',
  }));
  // A week, which SDKs cut to a day.
  server.setRequestHandler('resources/templates/list', () => ({
    resourceTemplates: [],
    ttlMs: 7 * 24 * HOUR,
    cacheScope: 'private',
  }));
  // A time of day inside content that may be kept for an hour.
  server.setRequestHandler('resources/read', () => ({
    contents: [{ uri: STATUS, text: `All is well at ${performance.now()}` }],
    ttlMs: HOUR,
    cacheScope: 'private',
  }));
  return server;
}
