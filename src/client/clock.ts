import type { Millis } from '../cache/entry';

/** Below this, the two clocks differ by rounding and drift, not by a jump. */
const JUMP_MS = 100;

/**
 * A clock for TTLs. The monotonic clock ignores a system clock that is set back but may stop during sleep,
 * so every forward jump of the system clock is added to it.
 */
export function createClock(
  wall: () => number = Date.now,
  monotonic: () => number = () => performance.now(),
): () => Millis {
  let skew = wall() - monotonic();
  let offset = skew;
  return () => {
    const elapsed = monotonic();
    const jump = wall() - elapsed - skew;
    if (Math.abs(jump) > JUMP_MS) {
      skew += jump;
      offset += Math.max(jump, 0);
    }
    return Math.floor(elapsed + offset);
  };
}
