import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { createDemoServer } from './server';
import { DEMO_URIS } from './uris';
import { Weather } from './weather';

const READING_EVERY_MS = 5_000;
const TOPIC_EVERY_MS = 20_000;

const weather = new Weather();

serveStdio(() => {
  const server = createDemoServer(weather, 'member');
  setInterval(() => {
    weather.nextReading();
    void server.sendResourceUpdated({ uri: DEMO_URIS.forecast });
  }, READING_EVERY_MS).unref();
  setInterval(() => {
    weather.nextTopic();
    void server.sendPromptListChanged();
  }, TOPIC_EVERY_MS).unref();
  return server;
});
