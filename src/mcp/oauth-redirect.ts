import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

const LONGEST_SIGN_IN_MS = 10 * 60_000;

export interface RedirectListener {
  readonly url: string;
  /** The query of the first visit that carries this `state`. Other visits are turned away. */
  answerWith(state: string, signal?: AbortSignal): Promise<URLSearchParams>;
  close(): void;
}

/** The loopback address to which an authorization server sends the browser back. */
export async function listenForRedirect(): Promise<RedirectListener> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`;
  return {
    url,
    answerWith: (state, signal) =>
      new Promise((resolve, reject) => {
        const timer = setTimeout(
          () => reject(new Error('the browser did not come back within 10 minutes')),
          LONGEST_SIGN_IN_MS,
        );
        server.once('close', () => clearTimeout(timer));
        signal?.addEventListener('abort', () => reject(new Error('cancelled')));
        server.on('request', (request, response) => {
          const query = new URLSearchParams(request.url?.split('?')[1]);
          const isOurs = query.get('state') === state;
          response.writeHead(isOurs ? 200 : 400, { 'content-type': 'text/plain', connection: 'close' });
          response.end(
            isOurs
              ? 'You can close this page and go back to the editor.'
              : 'This is not the sign-in in progress.',
          );
          if (isOurs) resolve(query);
        });
      }),
    close: () => server.close(),
  };
}
