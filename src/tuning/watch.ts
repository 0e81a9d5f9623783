import { setTimeout as sleep } from 'node:timers/promises';
import type { Entry, Millis } from '../cache/entry';
import { type Subject, subjectId } from '../cache/keys';
import { failureOf } from '../client/connection';
import type { Session } from '../client/session';

export interface WatchPlan {
  readonly identity: string;
  readonly subjects: readonly Subject[];
  readonly forMs: number;
  readonly everyMs: number;
}

export interface WatchProgress {
  readonly requests: number;
  readonly budget: number;
  readonly until: Millis;
  readonly error?: string;
}

export const SHORTEST_INTERVAL_MS = 10;
/** A probe leaves up to this share of the interval early, so that it cannot fall in step with the server. */
const JITTER = 0.4;
const MOST_SKIPPED = 32;

/** Looks at results again and again beside the cache, which it leaves as it is, to learn how they change. */
export async function watch(
  session: Session,
  plan: WatchPlan,
  signal: AbortSignal,
  onProgress: (progress: WatchProgress) => void,
): Promise<WatchProgress> {
  const { identity, subjects, forMs, everyMs } = plan;
  const { now, cache } = session.journal;
  const start = now();
  const rounds = Math.floor(forMs / everyMs);
  const pagesOf = (subject: Subject): number => Math.max(1, cache.entries.chain(identity, subject).length);
  let progress: WatchProgress = {
    requests: 0,
    budget: rounds * subjects.reduce((sum, subject) => sum + pagesOf(subject), 0),
    until: start + forMs,
  };
  const report = (change: Partial<WatchProgress>): void =>
    onProgress((progress = { ...progress, ...change }));
  report({});

  const follow = async (subject: Subject): Promise<void> => {
    let previous: readonly Entry[] = [];
    let stride = 1;
    // After a slow answer the rounds that were missed are dropped, not made up.
    for (
      let round = 1;
      round <= rounds;
      round = Math.max(round + stride, Math.ceil((now() - start) / everyMs))
    ) {
      const dueAt = start + (round - Math.random() * JITTER) * everyMs;
      await sleep(Math.max(0, dueAt - now()), undefined, { signal }).catch(() => undefined);
      if (signal.aborted || progress.requests + Math.max(previous.length, 1) > progress.budget) return;
      try {
        previous = await probe(session, identity, subject, previous, signal, () =>
          report({ requests: progress.requests + 1 }),
        );
        if (stride > 1) report({ error: undefined });
        stride = 1;
      } catch (error) {
        const { kind, message } = failureOf(error);
        if (kind === 'cancelled') return;
        report({ error: `${subjectId(subject)}: ${message}` });
        if (kind === 'limit' || kind === 'input') return;
        stride = Math.min(stride * 2, MOST_SKIPPED);
      }
    }
  };
  await Promise.all(subjects.map(follow));
  return progress;
}

/** A page that is the same as last time reuses that body, so a long watch takes little memory. */
async function probe(
  session: Session,
  identity: string,
  subject: Subject,
  previous: readonly Entry[],
  signal: AbortSignal,
  onRequest: () => void,
): Promise<Entry[]> {
  const scratch = session.scratchClient();
  await scratch.refresh({ identity, subject }, { signal, onRequest });
  const { bodies } = session.client;
  const credential = session.journal.cache.credentialOf(identity);
  const pages = scratch.journal.cache.entries.chain(identity, subject).map((page, index) => {
    const known = previous[index]?.body ?? 0;
    const isSame = JSON.stringify(bodies.items(known)) === JSON.stringify(scratch.bodies.items(page.body));
    return {
      ...page,
      credential,
      body: isSame ? known : bodies.keep(subject, scratch.bodies.result(page.body) ?? {}, page.bytes),
    };
  });
  session.journal.record({ type: 'probe', identity, subject, pages });
  return pages;
}
