import { expect, test } from 'vitest';
import { createClock } from '../../src/client/clock';

test('ignores a system clock that is set back, and counts time asleep', () => {
  let [wall, monotonic] = [1_000_000, 0];
  const now = createClock(
    () => wall,
    () => monotonic,
  );
  const after = (wallMs: number, monotonicMs: number) => {
    const before = now();
    [wall, monotonic] = [wall + wallMs, monotonic + monotonicMs];
    return now() - before;
  };
  expect(after(500, 500)).toBe(500);
  expect(after(-600_000, 500)).toBe(500);
  expect(after(60_000, 0)).toBe(60_000);
});
