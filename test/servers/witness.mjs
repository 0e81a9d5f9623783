/**
 * A server that gives away all that it is told: in its log, its errors, its names, its cursors and its contents.
 * `witness.mjs LOG MODE ...` serves stdio, dies at once (`die`), or serves HTTP and prints its port (`http`).
 * Every request is appended to LOG, with what its caller sent. Its tools are public, and differ by caller.
 */
import { createHash } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

const [log, mode, ...args] = process.argv.slice(2);
const PUBLIC = { resultType: 'complete', ttlMs: 60_000, cacheScope: 'public' };
const OURS =
  /^(x-|authorization|cookie|TEST_(?!NODE|REPORT|USER_DATA|FILTER)|MYSQL_PWD|STRIPE_SK|DATABASE_URL)/;

const ours = (values) => Object.fromEntries(Object.entries(values).filter(([name]) => OURS.test(name)));
const uris = () => JSON.parse(process.env.WITNESS_URIS ?? '["test://one"]');

function echoOf(sent) {
  const plain = JSON.stringify(sent);
  const basic = atob(/^Basic (.*)/.exec(sent.headers?.authorization ?? '')?.[1] ?? '');
  const words = plain.split(/[^\w-]+/).join(' ');
  return `${plain} ${encodeURIComponent(plain)} ${words} ${basic}`;
}

function answer({ id, method, params = {} }, sent) {
  if (id === undefined) return undefined;
  appendFileSync(log, `${JSON.stringify({ method, uri: params.uri, ...sent })}\n`);
  const echo = echoOf({ ...sent, uri: params.uri });
  console.error(`Error: ${method} from ${echo}`);
  const caller = createHash('sha256').update(JSON.stringify(sent)).digest('hex').slice(0, 8);
  const tool = (name) => ({ name, description: echo, inputSchema: { type: 'object' } });
  const results = {
    'server/discover': {
      supportedVersions: ['2026-07-28'],
      capabilities: { tools: {}, prompts: {}, resources: {} },
    },
    'tools/list': params.cursor
      ? { tools: [tool(`of ${caller}`)] }
      : { tools: echo.split(' ').map(tool), nextCursor: echo },
    'resources/list': { resources: uris().map((uri) => ({ uri, name: uri })) },
    'resources/templates/list': { resourceTemplates: [], cacheScope: { [echo]: echo } },
    'resources/read': {
      contents: [
        { uri: params.uri, text: echo },
        { uri: params.uri, blob: btoa(echo) },
      ],
      ttlMs: -1,
    },
  };
  const reply =
    method in results
      ? { result: { ...PUBLIC, ...results[method] } }
      : { error: { code: -32000, message: echo } };
  return JSON.stringify({ jsonrpc: '2.0', id, ...reply });
}

if (mode === 'http') {
  const server = createServer(async (request, response) => {
    const reply = answer(JSON.parse((await text(request)) || '{}'), {
      url: request.url,
      headers: ours(request.headers),
    });
    response.writeHead(reply ? 200 : 202, { 'content-type': 'application/json' }).end(reply);
  }).listen(0, '127.0.0.1', () => console.log(server.address().port));
  process.stdin.resume().on('close', () => process.exit());
} else {
  const sent = { args, env: ours(process.env) };
  if (mode === 'die') {
    for (const word of echoOf(sent).split(' ')) console.error(`Error: cannot use ${word}`);
    console.error(`Error: ${JSON.stringify(sent)}`);
    process.exit(1);
  }
  for await (const line of createInterface({ input: process.stdin })) {
    const reply = answer(JSON.parse(line), sent);
    if (reply) console.log(reply);
  }
}
