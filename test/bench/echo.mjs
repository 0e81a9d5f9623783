// A stdio server that answers each read at once, with a text of the size that its URI names.
import { createInterface } from 'node:readline';

const results = new Map();
createInterface({ input: process.stdin }).on('line', (line) => {
  const {
    id,
    params: { uri },
  } = JSON.parse(line);
  if (!results.has(uri))
    results.set(
      uri,
      JSON.stringify({ contents: [{ uri, text: 'x'.repeat(Number(uri.split('size=')[1])) }] }),
    );
  process.stdout.write(`{"jsonrpc":"2.0","id":${id},"result":${results.get(uri)}}\n`);
});
