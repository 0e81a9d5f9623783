import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLI, folderWith } from '../integration/cli';
import { ROOT } from '../launcher/paths.mjs';
import { ms, print, race, withServer } from './measure';

const ECHO = path.join(ROOT, 'test', 'bench', 'echo.mjs');
const readOf = (size: number) =>
  JSON.stringify({
    jsonrpc: '2.0',
    id: 1,
    method: 'resources/read',
    params: { uri: `bench://size=${size}` },
  });
const start = (args: string[], program = process.execPath) =>
  spawn(program, args, { env: { ...process.env, HOME: folderWith() } });
const residentMib = (pid: number) =>
  Math.round(Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])) / 1024);

function overStdio(args: string[], program?: string) {
  const child = start(args, program);
  let answered: () => void;
  child.stdout.on('data', (chunk) => chunk.at(-1) === 0x0a && answered());
  return {
    child,
    read: (size: number) =>
      new Promise<void>((resolve) => ((answered = resolve), child.stdin.write(`${readOf(size)}\n`))),
  };
}

const overHttp = (url: string) => async (size: number) => {
  const [response] = await once(request(url, { method: 'POST' }).end(readOf(size)), 'response');
  await once(response.resume(), 'end');
};

export function tap() {
  return withServer(async (origin) => {
    const [direct, tapped] = [overStdio([ECHO]), overStdio([CLI, 'tap', '--', process.execPath, ECHO])];
    const relay = start([CLI, 'tap', '--url', `${origin}/1/1`, '--port', '0']);
    const [address] = /http:\S+/.exec(String(await once(relay.stderr, 'data')));
    // For comparison, a relay that only copies the bytes.
    const piped = overStdio(['-c', '"$0" "$1" | cat', process.execPath, ECHO], 'sh');
    const rows = [];
    for (const [transport, without, through] of [
      ['stdio', direct.read, tapped.read],
      ['stdio, `cat` in place of the tap', direct.read, piped.read],
      ['HTTP', overHttp(`${origin}/1/1`), overHttp(address)],
    ] as const) {
      for (const [message, size, rounds] of [
        ['small', 100, 5_000],
        ['5 MiB', 5 * 2 ** 20, 40],
      ] as const) {
        // Between large messages the recorder gets time to catch up, as it does under a real host.
        const [plain, relayed] = await race(
          rounds,
          () => without(size),
          () => through(size),
          () => size > 100 && sleep(150),
        );
        rows.push({ transport, message, direct: ms(plain), tapped: ms(relayed), added: ms(relayed - plain) });
      }
    }
    print('A read through the tap, beside a direct one', rows);
    piped.child.stdin.end();
    for (const child of [direct.child, tapped.child, relay]) child.kill();

    const long = overStdio([CLI, 'tap', '--', process.execPath, ECHO]);
    const memory = {};
    for (let messages = 2; messages <= 200_000; messages += 2) {
      await long.read(100);
      if (messages % 50_000 === 0)
        memory[`${messages.toLocaleString('en')} messages`] = `${residentMib(long.child.pid)} MiB`;
    }
    print("The tap's resident memory", [memory]);
    long.child.kill();
  });
}
