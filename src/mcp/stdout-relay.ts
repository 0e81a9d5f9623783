import { once } from 'node:events';
import type { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';

const NEWLINE = 0x0a;
const OPENING_BRACE = 0x7b;
const SPACE = 0x20;
const LINES_PER_SLICE = 100;
const SLICE_MS = 10;

/**
 * Copies a server's stdout to the inspector at a pace that leaves the editor time to work. A line that cannot
 * be a message, such as a stray `console.log`, goes to the log, where the SDK would drop it in silence.
 */
export async function relayStdout(
  stdout: AsyncIterable<Buffer>,
  messages: Writable,
  log: Writable,
): Promise<void> {
  let destination: Writable | undefined;
  let lines = 0;
  let sliceStart = performance.now();

  for await (const chunk of stdout) {
    for (let start = 0; start < chunk.length;) {
      const newline = chunk.indexOf(NEWLINE, start);
      const piece = chunk.subarray(start, newline === -1 ? undefined : newline + 1);
      start += piece.length;
      const first = destination === undefined ? piece.find((byte) => byte > SPACE) : undefined;
      if (first !== undefined) destination = first === OPENING_BRACE ? messages : log;
      if (first !== undefined && destination === log) log.write('(on stdout, and not JSON-RPC) ');
      if (destination?.write(piece) === false) await once(destination, 'drain');
      if (newline === -1) continue;

      destination = undefined;
      if (++lines % LINES_PER_SLICE > 0) continue;
      if (performance.now() - sliceStart < SLICE_MS) await sleep(SLICE_MS);
      sliceStart = performance.now();
    }
  }
}
