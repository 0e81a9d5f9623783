import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { ROOT } from '../launcher/paths.mjs';

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const ms = (value: number) => `${Number(value.toPrecision(3))} ms`;
export const times = (ratio: number) => `${Number(ratio.toPrecision(ratio < 10 ? 2 : 3))}x`;

export async function time(work: () => unknown) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Runs the rivals in turn, so that a noisy moment hurts them alike. The first fifth of the rounds warms up. */
export async function race(rounds: number, ...rivals: (() => unknown)[]) {
  const samples = rivals.map((): number[] => []);
  for (let round = 0; round < rounds; round += 1) {
    for (const [index, rival] of rivals.entries()) samples[index].push(await time(rival));
  }
  return samples.map((values) => median(values.slice(Math.floor(rounds / 5))));
}

export function print(title: string, rows: Record<string, string | number>[]) {
  const columns = Object.keys(rows[0]);
  const table = [columns, ...rows.map((row) => columns.map((column) => row[column].toLocaleString('en')))];
  const widths = columns.map((_, index) => Math.max(...table.map((cells) => cells[index].length)));
  console.log(`\n${title}`);
  for (const cells of table)
    console.log(`  ${cells.map((cell, index) => cell.padStart(widths[index])).join('   ')}`);
}

/** Starts the benchmark's server in a process of its own. */
export async function withServer(work: (origin: string) => Promise<void>) {
  const child = spawn(process.execPath, [path.join(ROOT, 'test', 'bench', 'server.mjs')], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const [port] = await once(child.stdout, 'data');
  try {
    await work(`http://127.0.0.1:${Number(port)}`);
  } finally {
    child.stdin.end();
  }
}
