import { cpus } from 'node:os';
import { bursts } from './bursts';
import { cache } from './cache';

const BENCHMARKS = { cache, bursts };

const named = process.argv.slice(2);
console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}. Times are medians.`);
for (const [name, benchmark] of Object.entries(BENCHMARKS)) {
  if (named.length === 0 || named.includes(name)) await benchmark();
}
