import { type Entry, isFresh, type Millis, type Reason, remainingMs } from '../cache/entry';
import type { Scope, SentHints } from '../cache/hints';
import type { Journal } from '../cache/journal';
import { cacheKey, type Slot, slotId } from '../cache/keys';
import { isList, type Method } from '../cache/methods';

/** One slot of the cache, as the tree and the panel show it. */
export interface Row extends Slot {
  readonly id: string;
  /** Absent while the first request is in flight, after it failed, and once the entry is removed. */
  readonly entry?: Entry;
  readonly hits: number;
  readonly fetching: boolean;
  /** The latest line of the history. */
  readonly latest?: Reason;
}

/** An entry as `mcpCache.getEntries` gives it. */
export interface EntryRow {
  readonly key: string;
  readonly method: Method;
  readonly page?: number;
  readonly cursor?: string;
  readonly uri?: string;
  /** The identity that fetched it. */
  readonly identity: string;
  readonly scope: Scope;
  readonly ttlMs: number;
  readonly sent: SentHints;
  readonly state: 'fresh' | 'stale';
  readonly remainingMs: number;
  readonly generation: number;
  readonly itemCount: number;
  readonly history: readonly (Reason & { readonly ttlLeftMs: number })[];
}

export function rowIds(
  { cache, history }: Journal,
  isWanted: (slot: Slot) => boolean = () => true,
): string[] {
  const ids: string[] = [];
  history.slots.forEach(({ slot }, id) => isWanted(slot) && ids.push(id));
  const inFlight = [...cache.flights.values()].map(({ request }) => slotId(cache.slotFor(request)));
  return [...ids, ...new Set(inFlight.filter((id) => !history.slots.has(id)))];
}

/** An id with nothing to show is left out. */
export function rowsOf(journal: Journal, ids: Iterable<string> = rowIds(journal)): Row[] {
  const { cache, history } = journal;
  const inFlight = new Map<string, Slot>();
  for (const { request } of cache.flights.values()) {
    const slot = cache.slotFor(request);
    inFlight.set(slotId(slot), slot);
  }
  const rows: Row[] = [];
  for (const id of ids) {
    const past = history.slots.get(id);
    const slot = past?.slot ?? inFlight.get(id);
    if (slot === undefined) continue;
    const entry = cache.entries.at(slot);
    const latest = past?.records.at(-1);
    const fetching = inFlight.has(id);
    if (entry === undefined && !fetching && latest?.cause === 'cleared') continue;
    const { subject, owner, page } = slot;
    rows.push({ id, subject, owner, page, entry, hits: past?.hits ?? 0, fetching, latest });
  }
  return rows;
}

export function entryRows(server: string, { cache, history }: Journal, now: Millis): EntryRow[] {
  return cache.entries.all().map((entry) => {
    const { subject, page, cursor, fetchedBy, scope, ttlMs, sent, generation, itemCount } = entry;
    return {
      key: cacheKey(server, entry, cursor),
      ...subject,
      page: isList(subject.method) ? page : undefined,
      cursor,
      identity: fetchedBy,
      scope,
      ttlMs,
      sent,
      state: isFresh(entry, now) ? 'fresh' : 'stale',
      remainingMs: remainingMs(entry, now),
      generation,
      itemCount,
      history: history
        .recordsOf(entry, entry, now)
        .map(({ cause, at, simulated, detail, ttlLeftMs }) => ({ cause, at, simulated, detail, ttlLeftMs })),
    };
  });
}
