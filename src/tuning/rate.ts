import type { Millis } from '../cache/entry';

/** The time between two looks at a result. */
export interface Interval {
  readonly from: Millis;
  readonly to: Millis;
  readonly isChanged: boolean;
  /** When the server said that it had changed. */
  readonly announcedAt: readonly Millis[];
}

/** Changes a millisecond, with a 90% interval. */
export interface ChangeRate {
  readonly best: number;
  readonly low: number;
  readonly high: number;
}

/** Half of the 90% point of chi-squared with one degree of freedom. */
const LIKELIHOOD_DROP = 1.353;
const [SLOWEST, FASTEST] = [1e-13, 10];

/** The point between two positive numbers at which `isBelow` turns false. */
export function bisect(low: number, high: number, isBelow: (value: number) => boolean): number {
  for (let step = 0; step < 50; step += 1) {
    const middle = Math.sqrt(low * high);
    if (isBelow(middle)) low = middle;
    else high = middle;
  }
  return low;
}

/**
 * The most likely rate of a Poisson process. A probe that finds a change says only that there was at least
 * one, and treating it so corrects for the changes missed between probes. Notifications count them exactly.
 * @returns Nothing when no change was seen, or when every probe saw one: neither measures a rate.
 */
export function estimateRate(intervals: readonly Interval[]): ChangeRate | undefined {
  let [counted, knownMs] = [0, 0];
  const uncounted: number[] = [];
  for (const { from, to, isChanged, announcedAt } of intervals) {
    if (isChanged && announcedAt.length === 0) uncounted.push(Math.max(to - from, 1));
    else knownMs += to - from;
    if (isChanged) counted += announcedAt.length;
  }
  if (knownMs === 0 || counted + uncounted.length === 0) return undefined;

  const likelihood = (rate: number): number =>
    uncounted.reduce(
      (sum, ms) => sum + Math.log(-Math.expm1(-rate * ms)),
      counted * Math.log(rate) - rate * knownMs,
    );
  const slope = (rate: number): number =>
    uncounted.reduce((sum, ms) => sum + ms / Math.expm1(rate * ms), counted / rate - knownMs);
  const best = bisect(SLOWEST, FASTEST, (rate) => slope(rate) > 0);
  const floor = likelihood(best) - LIKELIHOOD_DROP;
  return {
    best,
    low: bisect(SLOWEST, best, (rate) => likelihood(rate) < floor),
    high: bisect(best, FASTEST, (rate) => likelihood(rate) > floor),
  };
}

/** The share of answers that are stale for a client that asks all the time and does not listen. */
export function staleShare(rate: number, ttlMs: number): number {
  const changes = rate * ttlMs;
  return changes === 0 ? 0 : 1 + Math.expm1(-changes) / changes;
}
