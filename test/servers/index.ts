import { legacyHttp, legacySse, legacyStdio } from './legacy';
import { modernHttp, modernStdio } from './modern';
import { rawHttp, rawStdio } from './raw';
import { Script } from './script';

const SERVERS = {
  http: modernHttp,
  stdio: modernStdio,
  'older http': legacyHttp,
  'older stdio': legacyStdio,
  'older sse': legacySse,
  'raw http': rawHttp,
  'raw stdio': rawStdio,
};

export type Kind = keyof typeof SERVERS;
export type TestServer = Awaited<ReturnType<typeof startServer>>;

export async function startServer(kind: Kind, prepare: (script: Script) => unknown = () => undefined) {
  const script = new Script();
  prepare(script);
  return { script, ...(await SERVERS[kind](script)) };
}
