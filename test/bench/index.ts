import { cpus } from 'node:os';
import { bursts } from './bursts';
import { cache } from './cache';
import { commands } from './commands';
import { editor } from './editor';
import { inspector } from './inspector';
import { memory } from './memory';
import { replay } from './replay';
import { tap } from './tap';

const BENCHMARKS = { cache, bursts, memory, replay, commands, tap, editor, inspector };

const named = process.argv.slice(2);
console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}. Times are medians.`);
for (const [name, benchmark] of Object.entries(BENCHMARKS)) {
  // The official Inspector is a large download, so it is raced only on request.
  if ((named.length === 0 && name !== 'inspector') || named.includes('all') || named.includes(name))
    await benchmark();
}
