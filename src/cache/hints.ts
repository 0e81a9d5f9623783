export type Scope = 'public' | 'private';

/** The hints as they arrived. An absent hint has no property here: absent is not the same as 0. */
export interface SentHints {
  readonly ttlMs?: unknown;
  readonly cacheScope?: unknown;
}

export function sentHints({ ttlMs, cacheScope }: SentHints): SentHints {
  // Spreading the two would give each result a hidden class of its own.
  if (ttlMs === undefined) return cacheScope === undefined ? {} : { cacheScope };
  return cacheScope === undefined ? { ttlMs } : { ttlMs, cacheScope };
}

/** The specification reads an absent or negative TTL as 0. We do the same for whatever is not a number. */
export function effectiveTtl({ ttlMs }: SentHints): number {
  // JSON such as 1e999 parses to Infinity, which would not survive being written as JSON again.
  return typeof ttlMs === 'number' && ttlMs > 0 ? Math.min(Math.floor(ttlMs), Number.MAX_VALUE) : 0;
}

/** Sharing by mistake leaks data, so only an exact `public` shares. */
export function effectiveScope({ cacheScope }: SentHints): Scope {
  return cacheScope === 'public' ? 'public' : 'private';
}
