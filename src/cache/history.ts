import { appended, ensure } from './collections';
import { type BodyId, type Entry, isFresh, type Millis, type Reason, remainingMs } from './entry';
import type { AccessEvent, CacheEvent, Stamp, StreamEvent } from './events';
import { type Slot, slotId } from './keys';
import type { CacheState, Effect } from './state';
import type { Change } from './store';

export interface HistoryRecord extends Reason {
  readonly seq: number;
  /** The freshness that this change cut short. */
  readonly ttlLeftMs: number;
  readonly fetchedBy?: string;
  readonly body?: BodyId;
  /** What `body` replaced. The two are compared only when somebody looks. */
  readonly previousBody?: BodyId;
}

/** The story of one slot. It outlives the entries that pass through the slot. */
export interface SlotHistory {
  readonly slot: Slot;
  records: HistoryRecord[];
  hits: number;
  lastBody?: BodyId;
  /** The request whose entry's end of freshness is already in `records`. */
  staleRequestSeq?: number;
}

/** A time in which notifications may have been missed. */
export interface Gap {
  readonly identity: string;
  readonly from: Millis;
  readonly simulated: boolean;
  to?: Millis;
}

/** What happened to each slot and why: a projection of the events that the cache itself never reads. */
export class History {
  readonly slots = new Map<string, SlotHistory>();
  readonly identities = new Set<string>();
  gaps: Gap[] = [];

  /** @returns The ids of the slots that now look different. */
  apply(event: CacheEvent, effect: Effect, cache: CacheState): string[] {
    if (event.type === 'access') return this.countHits(event, cache);
    if (event.type === 'clock') return [...this.slots.keys()];
    if (event.type === 'connection') this.identities.add(event.identity);
    if (event.type === 'stream') this.trackGap(event);
    const touched = effect.changes.flatMap((change) => this.record(change, event.seq));
    const { request } = effect;
    if (request === undefined) return touched;

    const unanswered = slotId({ ...request, owner: request.identity });
    // The scope of a first request is unknown, so its failures were filed under the identity that asked.
    const stored = effect.changes.find(({ reason }) => reason.cause === 'fetched')?.slot;
    if (stored !== undefined && this.slots.get(unanswered)?.lastBody === undefined)
      this.move(unanswered, stored);
    return [...touched, unanswered, slotId(cache.slotFor(request))];
  }

  /** No timer marks an expiry, so the latest one is derived here, when it is read. */
  recordsOf(slot: Slot, entry: Entry | undefined, now: Millis): readonly HistoryRecord[] {
    const history = this.slots.get(slotId(slot));
    if (history === undefined) return [];
    const expiry = unrecordedExpiry(history, entry, now);
    return expiry === undefined ? history.records : [...history.records, expiry];
  }

  /** Keeps the last line of each slot, which explains its present state. */
  *forgetBefore({ seq, at }: Stamp): Iterable<void> {
    for (const history of this.slots.values()) {
      yield;
      if (history.records.length < 2 || (history.records[0]?.seq ?? seq) >= seq) continue;
      const last = history.records.at(-1);
      history.records = history.records.filter((record) => record.seq >= seq || record === last);
    }
    this.gaps = this.gaps.filter(({ to }) => to === undefined || to >= at);
  }

  private record({ slot, reason, before, after }: Change, seq: number): string[] {
    const formerId = slotId(before ?? slot);
    this.move(formerId, slot);
    const history = this.historyOf(slot);

    const expiry = unrecordedExpiry(history, before, reason.at);
    if (expiry !== undefined) history.records = appended(history.records, expiry);
    const { cause, at, simulated, detail } = reason;
    const fetched = cause === 'fetched' ? after : undefined;
    history.records = appended(history.records, {
      cause,
      at,
      simulated,
      detail,
      seq,
      ttlLeftMs: before ? remainingMs(before, at) : 0,
      fetchedBy: fetched?.fetchedBy,
      body: fetched?.body,
      previousBody: fetched && history.lastBody,
    });
    if (fetched !== undefined) history.lastBody = fetched.body;
    else if (after === undefined || !isFresh(after, at)) history.staleRequestSeq = before?.requestSeq;
    return [formerId, slotId(slot)];
  }

  private move(fromId: string, to: Slot): void {
    const moved = this.slots.get(fromId);
    if (moved === undefined || fromId === slotId(to)) return;
    this.slots.delete(fromId);
    const history = this.historyOf(to);
    history.records = [...history.records, ...moved.records].sort((a, b) => a.seq - b.seq);
    history.hits += moved.hits;
    history.lastBody = moved.lastBody ?? history.lastBody;
    history.staleRequestSeq = moved.staleRequestSeq ?? history.staleRequestSeq;
  }

  private historyOf({ subject, owner, page }: Slot): SlotHistory {
    const slot = { subject, owner, page };
    return ensure(this.slots, slotId(slot), (): SlotHistory => ({ slot, records: [], hits: 0 }));
  }

  private countHits(access: AccessEvent, cache: CacheState): string[] {
    if (access.isRefresh || access.source === 'stale' || access.rebuiltBy !== undefined) return [];
    const fetched = new Set(access.fetchedPages);
    return cache.entries
      .chain(access.identity, access.subject)
      .filter(({ page }) => !fetched.has(page))
      .map((entry) => {
        const id = slotId(entry);
        const history = this.slots.get(id);
        if (history !== undefined) history.hits += 1;
        return id;
      });
  }

  private trackGap({ identity, state, refusal, at, origin }: StreamEvent & Stamp): void {
    const open = this.gaps.findLast((gap) => gap.identity === identity && gap.to === undefined);
    const isRefused = state === 'closed' && refusal !== undefined;
    if (state !== 'dropped' && !isRefused && open !== undefined) open.to = at;
    if (state === 'dropped' && open === undefined) {
      this.gaps.push({ identity, from: at, simulated: origin === 'simulated' });
    }
  }
}

function unrecordedExpiry(
  history: SlotHistory,
  entry: Entry | undefined,
  now: Millis,
): HistoryRecord | undefined {
  if (entry === undefined || history.staleRequestSeq === entry.requestSeq || now < entry.expiresAt)
    return undefined;
  return {
    cause: 'expired',
    at: Math.max(entry.expiresAt, entry.agedAt ?? 0),
    simulated: entry.agedAt !== undefined,
    seq: history.records.at(-1)?.seq ?? 0,
    ttlLeftMs: 0,
  };
}
