// A lean 2026-07-28 server, so that the client is what gets measured. The path /TOOLS/PER_PAGE chooses its list.
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const HINTS = { resultType: 'complete', ttlMs: 3_600_000, cacheScope: 'public' };
const pages = new Map();
const streams = new Map();
let listRequests = 0;

const tool = (index) => ({
  name: `tool_${index}`,
  description: `Looks up record ${index} and returns its fields.`,
  inputSchema: {
    type: 'object',
    properties: { id: { type: 'string' }, limit: { type: 'integer' } },
    required: ['id'],
  },
});

function page(url, start) {
  const [total, perPage] = url.split('/').slice(1).map(Number);
  const key = `${url} ${start}`;
  if (!pages.has(key)) {
    const end = Math.min(start + perPage, total);
    const tools = Array.from({ length: end - start }, (_, index) => tool(start + index));
    pages.set(key, JSON.stringify({ ...HINTS, tools, nextCursor: end < total ? String(end) : undefined }));
  }
  return pages.get(key);
}

const event = (id, method, params) =>
  `data: ${JSON.stringify({ jsonrpc: '2.0', method, params: { ...params, _meta: { 'io.modelcontextprotocol/subscriptionId': id } } })}\n\n`;

const server = createServer(async (request, response) => {
  if (request.url === '/requests') return response.end(String(listRequests));
  if (request.url.startsWith('/burst/')) {
    const times = Number(request.url.slice(7));
    for (const [stream, id] of streams)
      stream.write(event(id, 'notifications/tools/list_changed').repeat(times));
    return response.end();
  }
  if (request.method !== 'POST') return response.writeHead(405).end();
  const { id, method, params } = JSON.parse(await text(request));
  const reply = (member) =>
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},${member}}`);
  if (id === undefined) return response.writeHead(202).end();
  if (method === 'subscriptions/listen') {
    streams.set(
      response.on('close', () => streams.delete(response)),
      id,
    );
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    return response.write(
      event(id, 'notifications/subscriptions/acknowledged', { notifications: params.notifications }),
    );
  }
  if (method === 'server/discover') {
    const result = {
      ...HINTS,
      supportedVersions: ['2026-07-28'],
      capabilities: { tools: { listChanged: true } },
    };
    return reply(`"result":${JSON.stringify(result)}`);
  }
  if (method === 'resources/read') {
    const [, bytes = 40] = params.uri.split('size=');
    return reply(
      `"result":${JSON.stringify({ ...HINTS, contents: [{ uri: params.uri, text: 'x'.repeat(Number(bytes)) }] })}`,
    );
  }
  if (method !== 'tools/list') return reply('"error":{"code":-32601,"message":"Method not found"}');
  listRequests += 1;
  const start = Number(params?.cursor ?? 0);
  return reply(
    Number.isInteger(start)
      ? `"result":${page(request.url, start)}`
      : '"error":{"code":-32602,"message":"Invalid cursor"}',
  );
});
server.keepAliveTimeout = 600_000;
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
process.stdin.resume().on('end', () => process.exit());
