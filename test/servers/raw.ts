import { createInterface } from 'node:readline';
import { listenOnHttp, listenOnStdio, type Message } from './listeners';
import { PUBLIC, type Script } from './script';

type Send = (message: object) => void;

export const SUBSCRIPTION_ID = 'io.modelcontextprotocol/subscriptionId';
export const ACKNOWLEDGED = 'notifications/subscriptions/acknowledged';

/**
 * Revision 2026-07-28 in plain JSON-RPC, for the faults that the SDK would repair. A handler may return
 * `{ envelope }` to replace the whole reply, and one for `subscriptions/listen` gets `params.send`.
 */
function rawServer(script: Script) {
  const streams = new Map<Send, unknown>();
  const handle = async ({ id, method, params }: Message, user: string, send: Send) => {
    if (id === undefined) return;
    try {
      if (method === 'subscriptions/listen') {
        const acknowledge = (notifications: unknown) =>
          send({ method: ACKNOWLEDGED, params: { notifications, _meta: { [SUBSCRIPTION_ID]: id } } });
        streams.set(send, id);
        if (script.handlers[method]) await script.answer(method, { ...params, id, send, acknowledge }, user);
        else acknowledge(params?.notifications);
        return;
      }
      const result =
        method === 'server/discover'
          ? {
              supportedVersions: ['2026-07-28'],
              capabilities: script.capabilities,
              ...PUBLIC,
              ...(await script.handlers[method]?.({}, user)),
            }
          : await script.answer(method, params, user);
      send({
        id,
        ...('envelope' in result
          ? (result.envelope as object)
          : { result: { resultType: 'complete', ...result } }),
      });
    } catch ({ code = -32603, message }) {
      send({ id, error: { code, message } });
    }
  };
  const notify = (method: string, uri?: string) => {
    for (const [send, id] of streams) send({ method, params: { uri, _meta: { [SUBSCRIPTION_ID]: id } } });
  };
  return { handle, notify };
}

const serialise = (message: object) => JSON.stringify({ jsonrpc: '2.0', ...message });

export async function rawHttp(script: Script) {
  const { handle, notify } = rawServer(script);
  const listener = await listenOnHttp(script, async (_request, response, body, user) => {
    if (body?.id === undefined) return response.writeHead(202).end();
    if (body.method !== 'subscriptions/listen') {
      return handle(body, user, (reply) =>
        response.writeHead(200, { 'content-type': 'application/json' }).end(serialise(reply)),
      );
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    await handle(body, user, (message) => response.write(`data: ${serialise(message)}\n\n`));
  });
  return { ...listener, notify };
}

export async function rawStdio(script: Script) {
  const { handle, notify } = rawServer(script);
  let connections = 0;
  const listener = await listenOnStdio(script, (input, output, user) => {
    const connection = ++connections;
    const send: Send = (message) => output.write(`${serialise(message)}\n`);
    createInterface({ input }).on('line', (line) => {
      const message = JSON.parse(line);
      void handle({ ...message, params: { ...message.params, connection } }, user, send);
    });
  });
  return { ...listener, notify };
}
