import { isFresh, type Lifetime, lifetimeFrom, type Millis, type Reason } from '../cache/entry';
import type { Profile } from './profiles';

/** What happened to one result, each in order of time. */
export interface Trace {
  readonly accesses: readonly Millis[];
  readonly notifications: readonly Millis[];
  /** A change happened somewhere in each of these spans. */
  readonly changes: readonly { readonly from: Millis; readonly to: Millis }[];
  readonly pageBytes: readonly number[];
}

/** Each figure is a share: of the requests and bytes that no cache would need, or of all answers. */
export interface Replayed {
  readonly requests: number;
  readonly requestsSaved: number;
  readonly bytesSaved: number;
  /** From the answers that were certainly stale to those that may have been. */
  readonly stale: readonly [number, number];
}

const NOTIFIED: Reason = { cause: 'notification', at: 0, simulated: true };

/** What a client would have done with this traffic, had the server sent these TTLs for the pages. */
export function replay(
  trace: Trace,
  sentTtls: readonly number[],
  profile: Profile,
  listens: boolean,
): Replayed {
  const { accesses, pageBytes } = trace;
  const ttls = profile.ttls(sentTtls);
  const runs = new Map([...new Set(ttls)].map((ttlMs) => [ttlMs, replayPage(trace, ttlMs, listens)]));
  const fetches = ttls.map((ttlMs) => runs.get(ttlMs)?.fetches ?? 0);
  const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
  const shareOf = (part: number, each: number): number =>
    accesses.length * each === 0 ? 0 : part / (accesses.length * each);
  const pages = [...runs.values()];
  return {
    requests: sum(fetches),
    requestsSaved: shareOf(accesses.length * ttls.length - sum(fetches), ttls.length),
    bytesSaved: shareOf(
      sum(fetches.map((count, index) => (accesses.length - count) * (pageBytes[index] ?? 0))),
      sum(pageBytes),
    ),
    // Which page a change is on is not known, so pages with different TTLs widen the range.
    stale: [
      shareOf(Math.min(...pages.map((run) => run.surelyStale)), 1),
      shareOf(Math.max(...pages.map((run) => run.maybeStale)), 1),
    ],
  };
}

/**
 * With answers that come at once and cursors that stay valid, each page lives by the cache's freshness rule
 * alone. Calling just that is what makes millions of accesses a second possible; a test holds it to `planAccess`.
 */
function replayPage(
  { accesses, notifications, changes }: Trace,
  ttlMs: number,
  listens: boolean,
): Record<'fetches' | 'surelyStale' | 'maybeStale', number> {
  let entry: Lifetime = lifetimeFrom(-Infinity, 0);
  let [fetches, surelyStale, maybeStale, notification, sure, maybe] = [0, 0, 0, 0, 0, 0];
  let [notifiedAt, sureFrom, maybeFrom] = [Infinity, Infinity, Infinity];
  for (const now of accesses) {
    if (notifiedAt <= now) entry = lifetimeFrom(now, 0, NOTIFIED);
    if (isFresh(entry, now)) {
      if (sureFrom <= now) surelyStale += 1;
      if (maybeFrom <= now) maybeStale += 1;
      continue;
    }
    entry = lifetimeFrom(now, ttlMs);
    fetches += 1;
    while (listens && (notifiedAt = notifications[notification] ?? Infinity) <= now) notification += 1;
    while ((changes[sure]?.from ?? Infinity) <= now) sure += 1;
    while ((changes[maybe]?.to ?? Infinity) <= now) maybe += 1;
    sureFrom = changes[sure]?.to ?? Infinity;
    maybeFrom = changes[maybe]?.from ?? Infinity;
  }
  return { fetches, surelyStale, maybeStale };
}
