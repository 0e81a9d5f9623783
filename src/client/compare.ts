import { compareItems, type ContentChange } from '../cache/content';
import { type Entry, isFresh } from '../cache/entry';
import type { SentHints } from '../cache/hints';
import { canonicalJson } from '../cache/json';
import { type Subject, subjectId } from '../cache/keys';
import type { CallOptions, Session } from './session';

export interface Comparison extends ContentChange {
  /** Whether the cache would serve these items without asking. */
  readonly fresh: boolean;
  readonly cached: readonly unknown[];
  readonly current: readonly unknown[];
}

/** Answers "is this out of date right now?", and leaves the cache as it was. */
export async function compareWithServer(
  session: Session,
  identity: string,
  subject: Subject,
  options: CallOptions = {},
): Promise<Comparison> {
  await session.connectionOf(identity, options);
  const { cache, now } = session.journal;
  const pages = cache.entries.chain(identity, subject);
  if (pages.length === 0)
    throw new Error(`${subjectId(subject)} is not in the cache, so there is nothing to compare.`);
  const cached = session.client.itemsOf(pages);
  const fresh = pages.every((page) => isFresh(page, now()));
  const { items: current } = await session.scratchClient().access({ identity, subject }, options);
  return { ...compareItems(subject.method, cached, current), fresh, cached, current };
}

export interface Difference {
  readonly identity: string;
  readonly subject: Subject;
  readonly hints: readonly { page: number; name: keyof SentHints; before: unknown; after: unknown }[];
  /** Absent when the subject could not be fetched again. */
  readonly content?: ContentChange;
}

/** More reads than this stay stale until they are accessed, so that a restart stays quick. */
const MOST_READS_REFETCHED = 50;

/** Restarts a server, fetches again what was cached, and says which hints and items now differ. */
export async function restartAndCompare(
  session: Session,
  identities: readonly string[],
  options: CallOptions = {},
): Promise<Difference[]> {
  const { entries } = session.journal.cache;
  const snapshot = (identity: string, subject: Subject): { pages: Entry[]; items: unknown[] } => ({
    pages: entries.chain(identity, subject),
    items: session.cachedItems(identity, subject),
  });
  const heads = identities.flatMap((identity) => {
    const own = entries.select({ fetchedBy: identity, page: 1 });
    const reads = own.filter(({ subject }) => subject.uri !== undefined).slice(-MOST_READS_REFETCHED);
    return [...own.filter(({ subject }) => subject.uri === undefined), ...reads];
  });
  const before = heads.map(({ fetchedBy: identity, subject }) => ({
    identity,
    subject,
    ...snapshot(identity, subject),
  }));

  const restartSeq = session.journal.nextSeq;
  await session.restart(identities, options);

  const differences: Difference[] = [];
  for (const { identity, subject, pages, items } of before) {
    // A failure shows in the entry's history, and below as a result that is missing.
    if (subject.uri !== undefined)
      await session.client.refresh({ identity, subject }, options).catch(() => undefined);
    const after = snapshot(identity, subject);
    const isRefetched = (after.pages[0]?.requestSeq ?? 0) >= restartSeq;
    const content = isRefetched ? compareItems(subject.method, items, after.items) : undefined;
    const hints = hintDifferences(pages, after.pages);
    if (content?.kind !== 'same' || hints.length > 0) differences.push({ identity, subject, hints, content });
  }
  return differences;
}

function hintDifferences(before: readonly Entry[], after: readonly Entry[]): Difference['hints'] {
  return after
    .slice(0, before.length)
    .flatMap(({ page, sent }, index) =>
      (['ttlMs', 'cacheScope'] as const)
        .map((name) => ({ page, name, before: before[index]?.sent[name], after: sent[name] }))
        .filter((hint) => canonicalJson(hint.before) !== canonicalJson(hint.after)),
    );
}
