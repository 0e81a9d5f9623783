/** `npm run bench [name...]` bundles the benchmarks and runs all of them, or those named. */
import { build } from 'esbuild';
import path from 'node:path';
import { CACHE } from '../launcher/paths.mjs';
import { run } from '../launcher/tools.mjs';

const outfile = path.join(CACHE, 'bench', 'index.mjs');
await build({
  entryPoints: [path.join(import.meta.dirname, 'index.ts')],
  outfile,
  bundle: true,
  platform: 'node',
  format: 'esm',
  packages: 'external',
  logLevel: 'warning',
});
run(process.execPath, ['--expose-gc', outfile, ...process.argv.slice(2)]);
