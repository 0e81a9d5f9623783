import fc from 'fast-check';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { NODE } from './listeners';

const WITNESS = path.join(import.meta.dirname, 'witness.mjs');
const BASE62 = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';

const drawn = (alphabet: string, minLength: number) =>
  fc.noBias(fc.string({ unit: fc.constantFrom(...alphabet), minLength, maxLength: minLength + 16 }));

/** Credentials as generators make them. */
export const credential = fc.oneof(
  drawn(BASE62, 24),
  drawn('0123456789abcdef', 32),
  drawn(BASE62, 20).map((tail) => `sk_live_${tail}`),
  fc.noBias(fc.uuid({ version: 4 })),
  fc
    .tuple(drawn(BASE62, 16), drawn(BASE62, 30), drawn(`${BASE62}-_`, 30))
    .map((parts) => `eyJ${parts.join('.')}`),
);

/** Hands out a new credential at each call, and finds any of them, or half of one, in a text. */
export function planter(seed: number) {
  const supply = fc.sample(credential, { seed, numRuns: 60 });
  const planted: string[] = [];
  const halves = (secret: string) => [
    secret.slice(0, secret.length / 2 + 4),
    secret.slice(secret.length / 2 - 4),
  ];
  return {
    planted,
    plant: () => planted[planted.push(supply.pop()) - 1],
    foundIn: (text: string) =>
      planted.flatMap((secret) =>
        halves(secret)
          .filter((half) => text.includes(half))
          .map((half) => text.slice(Math.max(0, text.indexOf(half) - 80), text.indexOf(half) + 60)),
      ),
  };
}

export const argumentsWith = (plant: () => string) => [
  plant(),
  `--dsn=mysql://u:${plant()}@h`,
  `--header=X-Api:${plant()}`,
  ...['--config', JSON.stringify({ apiToken: plant(), deep: [{ other: plant() }] })],
  `Server=x;Password=${plant()};Other=${plant()}`,
  ...['--pass', plant(), '--wibble', plant(), `-p${plant()}`, '-e', `URI=${plant()}`],
  `https://${plant()}@h/s/${plant()}/mcp?jwt=${plant()}&x=${plant()}#${plant()}`,
  `run --token ${plant()} now`,
];

export const variablesWith = (plant: () => string) => ({
  MYSQL_PWD: plant(),
  STRIPE_SK: plant(),
  TEST_ODD: plant(),
  DATABASE_URL: `postgres://u:${plant()}@db/x`,
});

export const headersWith = (plant: () => string) => ({
  'X-Wibble': plant(),
  Cookie: `a=${plant()}; b=${plant()}`,
});

export const addressWith = (origin: string, plant: () => string) =>
  `${origin.replace('//', `//${plant()}:${plant()}@`)}/s/${plant()}/mcp?jwt=${plant()}&x=${plant()}#${plant()}`;

export const urisWith = (plant: () => string) => [
  `https://${plant()}:${plant()}@${plant()}.example/a/${plant()}/b?sig=${plant()}&x=${plant()}#access_token=${plant()}`,
  `note:one?${plant()}`,
  `data:text/plain,${plant()}`,
];

/** The witness's own log is in a folder of its own, so that every other file can be searched. */
export function witness() {
  const log = path.join(mkdtempSync(path.join(tmpdir(), 'mci-')), 'witness.log');
  writeFileSync(log, '');
  const take = () => {
    const lines = readFileSync(log, 'utf8').split('\n').filter(Boolean);
    writeFileSync(log, '');
    return lines.map((line) => JSON.parse(line));
  };
  return {
    take,
    /** What each different caller sent, since the last call. */
    callers: () => [
      ...new Map(
        take()
          .map(({ args, env, url, headers }) => (args ? { args, env } : { url, headers }))
          .map((sent) => [JSON.stringify(sent), sent]),
      ).values(),
    ],
    stdio: (mode = 'serve') => ({ command: NODE, args: [WITNESS, log, mode] }),
    async http(env = {}) {
      const child = spawn(NODE, [WITNESS, log, 'http'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
      const [port] = await once(child.stdout, 'data');
      return { origin: `http://127.0.0.1:${Number(port)}`, close: () => void child.stdin.end() };
    },
  };
}

export function everythingIn(folder: string, isLeftOut: (file: string) => boolean = () => false) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name))
    .filter((file) => !isLeftOut(file))
    .map((file) => `${file}\n${readFileSync(file, 'latin1')}`)
    .join('\n');
}
