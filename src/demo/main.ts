/** `demo.js` serves the demo on stdio. `demo.js --http PORT` serves it on loopback, and prints the port. */
import {
  localhostHostValidation,
  localhostOriginValidation,
  toNodeHandler,
} from '@modelcontextprotocol/node';
import { createMcpHandler, type Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createFaultyServer } from './faulty';
import { createDemoServer } from './server';
import { DEMO_PATHS, DEMO_USER_HEADER } from './uris';
import { Weather } from './weather';

const DEFAULT_USER = 'member';

function userOf(request: Request | undefined): string {
  return request?.headers.get(DEMO_USER_HEADER) ?? DEFAULT_USER;
}

function serveOnStdio(): void {
  let server: Server | undefined;
  const weather = new Weather({
    toolsChanged: () => void server?.sendToolListChanged(),
    promptsChanged: () => void server?.sendPromptListChanged(),
    resourcesChanged: () => void server?.sendResourceListChanged(),
    resourceUpdated: (uri) => void server?.sendResourceUpdated({ uri }),
  });
  serveStdio(() => (server = createDemoServer(weather, process.env.DEMO_USER ?? DEFAULT_USER)));
}

function serveOnHttp(port: number): void {
  const handler = createMcpHandler(({ requestInfo }) => createDemoServer(weather, userOf(requestInfo)));
  const weather = new Weather(handler.notify);
  const serveWeather = toNodeHandler(handler);
  const serveFaulty = toNodeHandler(
    createMcpHandler(({ requestInfo }) => createFaultyServer(userOf(requestInfo))),
  );
  const guards = [localhostHostValidation(), localhostOriginValidation()];
  const server = createServer((request, response) => {
    if (guards.every((allows) => allows(request, response)))
      void (request.url === DEMO_PATHS.faulty ? serveFaulty : serveWeather)(request, response);
  });
  server.once('listening', () => console.log(String((server.address() as AddressInfo).port)));
  server.once('error', () => server.listen(0, '127.0.0.1')).listen(port, '127.0.0.1');
  process.stdin.resume().once('close', () => process.exit());
}

const [flag, port = '0'] = process.argv.slice(2);
if (flag === '--http') serveOnHttp(Number(port));
else serveOnStdio();
