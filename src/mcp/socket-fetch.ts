import type { FetchLike } from '@modelcontextprotocol/client';
import { type IncomingMessage, request } from 'node:http';
import { Readable } from 'node:stream';

const WITHOUT_BODY = new Set([204, 205, 304]);

/** HTTP over a Unix socket or a Windows pipe, which `fetch` cannot do. */
export function socketFetch(socketPath: string): FetchLike {
  return async (url, { method, headers, body, signal } = {}) => {
    const { pathname, search } = new URL(url);
    const reply = await new Promise<IncomingMessage>((resolve, reject) => {
      const options = { socketPath, method, path: pathname + search, signal: signal ?? undefined };
      request({ ...options, headers: Object.fromEntries(new Headers(headers)) }, resolve)
        .on('error', reject)
        .end(body);
    });
    const status = reply.statusCode ?? 500;
    return new Response(WITHOUT_BODY.has(status) ? null : (Readable.toWeb(reply) as ReadableStream), {
      status,
      headers: Object.entries(reply.headers).map(([name, value]): [string, string] => [name, String(value)]),
    });
  };
}
