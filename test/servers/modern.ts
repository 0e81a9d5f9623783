import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, Server } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { listenOnHttp, listenOnStdio, userOf } from './listeners';
import { PUBLIC, type Script } from './script';

export function createModernServer(script: Script, user: string) {
  const { capabilities } = script;
  const server = new Server(
    { name: 'modern', version: '1' },
    { capabilities, cacheHints: { 'server/discover': PUBLIC } },
  );
  for (const method of Object.keys(script.handlers).filter((name) => name.split('/')[0] in capabilities)) {
    server.setRequestHandler(method, ({ params }, { mcpReq }) =>
      script.answer(
        method,
        { ...params, inputResponses: mcpReq.inputResponses, requestState: mcpReq.requestState() },
        user,
      ),
    );
  }
  return server;
}

export async function modernHttp(script: Script, socketPath?: string) {
  const handler = createMcpHandler(({ requestInfo }) =>
    createModernServer(script, userOf(requestInfo?.headers.get('authorization'))),
  );
  const listener = await listenOnHttp(script, toNodeHandler(handler), socketPath);
  const notify = (method: string, uri?: string) =>
    uri === undefined
      ? handler.notify[`${method.split('/')[1]}Changed`]()
      : handler.notify.resourceUpdated(uri);
  return { ...listener, notify };
}

export async function modernStdio(script: Script) {
  const servers: Server[] = [];
  const listener = await listenOnStdio(script, (input, output, user) => {
    const factory = () => servers[servers.push(createModernServer(script, user)) - 1];
    serveStdio(factory, { transport: new StdioServerTransport(input, output) });
  });
  return { ...listener, notify: broadcastTo(servers) };
}

export function broadcastTo(servers: { notification(message: never): Promise<void> }[]) {
  return (method: string, uri?: string) => {
    for (const server of servers)
      server.notification({ method, ...(uri && { params: { uri } }) } as never).catch(() => undefined);
  };
}
