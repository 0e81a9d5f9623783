import { Transform } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';

/** A line that is not finished by then is passed on as far as it goes, as a prompt must be. */
const PATIENCE_MS = 250;
const LONGEST_HELD = 64_000;

/** Passes a server's log on with its credentials masked. It goes by lines, so that none is cut in two. */
export function redacting(redact: (line: string) => string): Transform {
  const decoder = new StringDecoder();
  let held = '';
  let timer: NodeJS.Timeout | undefined;
  const release = (length: number): void => {
    if (length > 0) stream.push(held.slice(0, length).replace(/.+/g, redact));
    held = held.slice(length);
  };
  const stream = new Transform({
    transform(chunk: Buffer, _encoding, done): void {
      clearTimeout(timer);
      held += decoder.write(chunk);
      release(held.lastIndexOf('\n') + 1);
      if (held.length > LONGEST_HELD) release(held.lastIndexOf(' ') + 1 || held.length);
      if (held !== '') timer = setTimeout(() => release(held.length), PATIENCE_MS);
      done();
    },
    flush(done): void {
      clearTimeout(timer);
      release((held += decoder.end()).length);
      done();
    },
  });
  return stream;
}
