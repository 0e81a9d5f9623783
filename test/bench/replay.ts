import { PROFILES } from '../../src/tuning/profiles';
import { replay as replayTrace } from '../../src/tuning/replay';
import { poissonTrace } from '../../src/tuning/traces';
import { ms, print, race } from './measure';

export async function replay() {
  const ttls = Array.from({ length: 50 }, (_, step) => 100 * 1.3 ** step);
  const rows = [];
  for (const events of [100_000, 1_000_000]) {
    const trace = poissonTrace(
      { accessesPerMs: 1 / 3_000, changesPerMs: 1 / 90_000, announced: 0.8 },
      events,
      [1_000],
    );
    const [elapsed] = await race(5, () =>
      ttls.map((ttlMs) => replayTrace(trace, [ttlMs], PROFILES.specification, true)),
    );
    rows.push({ events, '50 TTLs': ms(elapsed) });
  }
  print('What-if replay, one profile', rows);
}
