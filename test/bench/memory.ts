import { Auditor } from '../../src/audit/auditor';
import { Timeline } from '../../src/tuning/timeline';
import { ourClient, TOOLS } from './cache';
import { print, withServer } from './measure';

const ACCESSES_PER_SECOND = 200;

/** An hour on a clock of its own: 200 accesses a second to 100 tools, and a notification every second. */
export function memory() {
  return withServer(async (origin) => {
    let now = Date.now();
    const session = await ourClient(`${origin}/100/100`, { now: () => now });
    const [auditor] = [Auditor, Timeline].map(
      (Projection) => new Projection(session.journal, (body) => session.client.bodies.peekItems(body)),
    );
    const heap = {};
    for (let second = 1; second <= 3_600; second += 1) {
      session.link('default').notify('notifications/tools/list_changed', undefined, 'live');
      for (let access = 0; access < ACCESSES_PER_SECOND; access += 1, now += 1_000 / ACCESSES_PER_SECOND)
        await session.access(TOOLS);
      auditor.catchUp();
      if (second % 600 > 0) continue;
      globalThis.gc();
      heap[`${second / 60} min`] = `${Math.round(process.memoryUsage().heapUsed / 2 ** 20)} MiB`;
    }
    print('The heap over an hour of traffic, with time compressed', [heap]);
    await session.disconnect();
  });
}
