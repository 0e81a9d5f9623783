import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { endGroup, signalGroup, spawnGroup } from '../mcp/process-group';
import type { Recorder } from './recorder';
import { splicer } from './splice';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR2'] as const;
const HOST_CHECK_MS = 250;

/** Stands between this process's stdio and a server's. Resolves to how the server ended. */
export async function relayStdio(
  command: string,
  args: readonly string[],
  recorder: Recorder,
): Promise<number | NodeJS.Signals> {
  // An editor that starts the tap with its own runtime sets this, and it is not meant for the server.
  const server = spawnGroup(command, args, { ...process.env, ELECTRON_RUN_AS_NODE: undefined });
  const [input, output] = [server.stdin as Writable, server.stdout as Readable];
  const host = process.ppid;

  process.stdin.pipe(input.on('error', () => process.stdin.resume()));
  output.pipe(
    process.stdout.on('error', () => output.destroy()),
    { end: false },
  );
  recorder.observe(0, 'host', process.stdin);
  recorder.observe(0, 'server', output);
  const splice = splicer(output, process.stdout, /\n$/);
  recorder.injectors.set(0, (message) => splice(`${message}\n`));

  for (const signal of SIGNALS) process.on(signal, () => signalGroup(server, signal));
  // A host that closes its end may still want answers. One that has died does not, and cannot end the server.
  process.stdin.once('close', () =>
    setInterval(() => process.ppid === host || void endGroup(server), HOST_CHECK_MS).unref(),
  );

  const [code, signal] = (await once(server, 'exit').catch((error: NodeJS.ErrnoException) => {
    throw new Error(
      `The command "${command}" ${error.code === 'ENOENT' ? 'was not found' : `could not be started (${error.code})`}.`,
    );
  })) as [number | null, NodeJS.Signals];
  await endGroup(server);
  await finished(output).catch(() => undefined);
  await new Promise((resolve) => process.stdout.write('', resolve));
  for (const each of SIGNALS) process.removeAllListeners(each);
  return code ?? signal;
}
