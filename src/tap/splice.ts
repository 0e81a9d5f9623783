import type { Readable, Writable } from 'node:stream';

/**
 * Lets text be added to a stream that is being piped, between two of its messages and never inside one.
 * @param boundary Matches the end of what has passed when a message is complete.
 */
export function splicer(source: Readable, destination: Writable, boundary: RegExp): (text: string) => void {
  let tail: string | undefined;
  const waiting: string[] = [];
  const flush = (): void => {
    if (waiting.length > 0 && destination.writable && (tail === undefined || boundary.test(tail)))
      destination.write(waiting.splice(0).join(''));
  };
  source.on('data', (chunk: Buffer) => {
    tail = ((tail ?? '') + chunk.toString('latin1', Math.max(0, chunk.length - 4))).slice(-4);
    flush();
  });
  return (text) => {
    waiting.push(text);
    flush();
  };
}
