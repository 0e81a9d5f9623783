import { createHash } from 'node:crypto';

/** Lets values that hold credentials be compared, or used in a key, without being kept. */
export function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex');
}
