import { appended, ensure } from './collections';
import type { Entry, Reason } from './entry';
import type { Selector } from './events';
import { type Owner, type Slot, type Subject, subjectId } from './keys';

/** One thing that happened to one slot. Without `after`, the slot is now empty. */
export interface Change {
  readonly slot: Slot;
  readonly reason: Reason;
  readonly before?: Entry;
  readonly after?: Entry;
}

interface Partition {
  readonly owner: Owner;
  /** By page number, less one. A partition may hold only the later pages of a list. */
  readonly pages: (Entry | undefined)[];
}

/** Holds entries by subject, partition and page, and knows who may see which. */
export class EntryStore {
  private readonly subjects = new Map<string, Partition[]>();
  /** For each URI, the reads of other URIs whose `contents` have held it. */
  private readonly holders = new Map<string, Set<string>>();

  at({ subject, owner, page }: Slot): Entry | undefined {
    return pagesOf(owner, this.partitionsOf(subject))?.[page - 1];
  }

  /** One's own partition comes first, and after a private page it is the only one. */
  visibleTo(identity: string, subject: Subject, page: number, ownOnly = false): Entry | undefined {
    const partitions = this.partitionsOf(subject);
    const own = pagesOf(identity, partitions)?.[page - 1];
    if (own !== undefined || ownOnly) return own;
    const shared = pagesOf(undefined, partitions)?.[page - 1];
    return shared?.withheldFrom?.includes(identity) ? undefined : shared;
  }

  /** The cached page that continues a walk, or begins one. */
  following(identity: string, subject: Subject, previous: Entry | undefined): Entry | undefined {
    const entry = this.visibleTo(identity, subject, (previous?.page ?? 0) + 1, previous?.scope === 'private');
    return entry?.cursor === previous?.nextCursor ? entry : undefined;
  }

  /** The linked pages that an identity would walk, fresh or not. */
  chain(identity: string, subject: Subject): Entry[] {
    let pages: Entry[] = [];
    for (let page: Entry | undefined; (page = this.following(identity, subject, page));)
      pages = appended(pages, page);
    return pages;
  }

  /** The pages of one subject, in every partition. */
  of(subject: Subject): Entry[] {
    return collect(this.partitionsOf(subject), []);
  }

  all(): Entry[] {
    const entries: Entry[] = [];
    for (const partitions of this.subjects.values()) collect(partitions, entries);
    return entries;
  }

  select(selector: Selector): Entry[] {
    const { method, uri, identity, fetchedBy } = selector;
    const namesOneSubject = method !== undefined && (method !== 'resources/read' || uri !== undefined);
    return (namesOneSubject ? this.of({ method, uri }) : this.all()).filter(
      (entry) =>
        selects(selector, entry) &&
        (fetchedBy === undefined || fetchedBy === entry.fetchedBy) &&
        (identity === undefined || entry === this.visibleTo(identity, entry.subject, entry.page)),
    );
  }

  readsHolding(uri: string): Entry[] {
    return [...(this.holders.get(uri) ?? [])]
      .flatMap((readUri) => this.of({ method: 'resources/read', uri: readUri }))
      .filter((entry) => entry.heldUris?.includes(uri));
  }

  put(entry: Entry): void {
    const { subject, owner, page } = entry;
    const partitions = this.partitionsOf(subject);
    let pages = pagesOf(owner, partitions);
    if (pages === undefined) {
      pages = [undefined];
      this.subjects.set(subjectId(subject), appended(partitions, { owner, pages }));
    }
    pages[page - 1] = entry;
    const readUri = subject.uri;
    if (readUri === undefined) return;
    for (const uri of entry.heldUris ?? []) {
      if (uri !== readUri) ensure(this.holders, uri, () => new Set<string>()).add(readUri);
    }
  }

  update(before: Entry, patch: Partial<Entry>, reason: Reason): Change {
    const after = { ...before, ...patch };
    this.put(after);
    return { slot: before, reason, before, after };
  }

  drop(before: Entry, reason: Reason): Change {
    const pages = pagesOf(before.owner, this.partitionsOf(before.subject));
    if (pages !== undefined) pages[before.page - 1] = undefined;
    return { slot: before, reason, before };
  }

  private partitionsOf(subject: Subject): Partition[] {
    return this.subjects.get(subjectId(subject)) ?? [];
  }
}

export function selects({ method, uri, page }: Selector, place: Pick<Slot, 'subject' | 'page'>): boolean {
  return (
    (method === undefined || method === place.subject.method) &&
    (uri === undefined || uri === place.subject.uri) &&
    (page === undefined || page === place.page)
  );
}

function pagesOf(owner: Owner, partitions: readonly Partition[]): Partition['pages'] | undefined {
  return partitions.find((partition) => partition.owner === owner)?.pages;
}

function collect(partitions: readonly Partition[], into: Entry[]): Entry[] {
  for (const { pages } of partitions) for (const entry of pages) if (entry) into.push(entry);
  return into;
}
