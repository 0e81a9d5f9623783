import { compareItems } from '../cache/content';
import { type BodyId, type Entry, type Millis, staleSince } from '../cache/entry';
import type { CacheEvent } from '../cache/events';
import type { Journal } from '../cache/journal';
import { type Slot, slotId, type Subject, subjectId } from '../cache/keys';
import { NOTIFICATIONS } from '../cache/methods';
import { snapshotOf } from '../cache/snapshot';
import type { Effect } from '../cache/state';
import { ensure } from '../cache/store';
import type { Interval } from './rate';

export interface Span {
  readonly from: Millis;
  to: Millis;
}

/** One entry's life: fresh from its arrival until `freshUntil`, and in the cache until `to`. */
export interface Stay extends Span {
  freshUntil: Millis;
}

/** A look at the server's content. */
interface Sample {
  readonly at: Millis;
  readonly bodies: readonly BodyId[];
  /** Worked out when first asked. `null` where a body is gone. */
  changes?: { readonly pages: readonly number[]; readonly isChanged: boolean } | null;
}

export interface Track {
  readonly subject: Subject;
  accesses: Millis[];
  hits: Millis[];
  notifications: { readonly at: Millis; readonly identity: string; readonly simulated: boolean }[];
  readonly samples: Map<string, Sample[]>;
  /** The pages as last seen. */
  latest: readonly Entry[];
}

/** The time between two looks, and what had happened by its end. */
export interface Observation extends Interval {
  readonly changedPages: readonly number[];
}

/** Notifications this close together are about one change. */
const BURST_MS = 20;

/** When things happened: a projection of the journal for the Timeline view, the what-if and the advice. */
export class Timeline {
  readonly tracks = new Map<string, Track>();
  readonly lanes = new Map<string, { readonly slot: Slot; stays: Stay[] }>();
  /** When no stream was open, so that a change would have gone unheard. */
  unwatched: Span[] = [];
  start: Millis | undefined;
  isTapped = false;

  private readonly listening = new Set<string>();

  constructor(
    private readonly journal: Journal,
    private readonly itemsOf: (body: BodyId) => readonly unknown[] | undefined,
  ) {
    journal.subscribe((event, effect) => this.apply(event, effect));
    journal.onDrop(({ at }) => this.forgetBefore(at));
  }

  /** @param identity By default, the one that has looked most often. */
  observations(track: Track, identity = busiest(track)): Observation[] {
    const samples = track.samples.get(identity) ?? [];
    const heard = track.notifications.filter(
      (notification) => notification.identity === identity && !notification.simulated,
    );
    let next = 0;
    return samples.flatMap((sample, index) => {
      const before = samples[index - 1];
      const announcedAt: Millis[] = [];
      for (let at; (at = heard[next]?.at ?? Infinity) <= sample.at; next += 1) {
        if (at - (heard[next - 1]?.at ?? -Infinity) > BURST_MS || announcedAt.length === 0)
          announcedAt.push(at);
      }
      const changes = before && (sample.changes ??= this.compare(track.subject, before, sample));
      return before && changes
        ? {
            from: before.at,
            to: sample.at,
            isChanged: changes.isChanged,
            changedPages: changes.pages,
            announcedAt,
          }
        : [];
    });
  }

  private compare({ method }: Subject, before: Sample, after: Sample): Sample['changes'] {
    if (before.bodies.join() === after.bodies.join()) return { pages: [], isChanged: false };
    const [old = [], current = []] = [before, after].map(({ bodies }) => bodies.map(this.itemsOf));
    if (old.includes(undefined) || current.includes(undefined)) return null;
    const differ = (a: readonly unknown[] = [], b: readonly unknown[] = []): boolean =>
      a !== b && compareItems(method, a, b).kind === 'changed';
    const pages = old.flatMap((items, index) => (differ(items, current[index]) ? index + 1 : []));
    // Items that only moved between pages are no change to the list.
    return {
      pages,
      isChanged: (pages.length > 0 || old.length !== current.length) && differ(old.flat(), current.flat()),
    };
  }

  private apply(event: CacheEvent, { changes }: Effect): void {
    const { at } = event;
    if (this.start === undefined) this.unwatched.push({ from: (this.start = at), to: Infinity });
    this.isTapped ||= event.origin === 'tapped';
    for (const { slot, before, after } of changes) this.follow(slot, before, after, at);
    if (event.type === 'clock')
      for (const entry of this.journal.cache.entries.all()) this.follow(entry, entry, entry, at);
    if (event.type === 'stream') this.noteStream(event.identity, event.state === 'open', at);
    if (event.type === 'access' && !event.isRefresh) {
      const track = this.trackOf(event.subject);
      track.accesses.push(at);
      if (event.source === 'cache') track.hits.push(at);
    }
    if (event.type === 'notification') {
      const reads = [event.uri, ...(event.parentUris ?? [])].flatMap(
        (uri) => this.tracks.get(subjectId({ method: 'resources/read', uri })) ?? [],
      );
      const lists = NOTIFICATIONS[event.method].map((method) => this.trackOf({ method }));
      for (const track of [...reads, ...lists])
        track.notifications.push({ at, identity: event.identity, simulated: event.origin === 'simulated' });
    }
    const snapshot = snapshotOf(event, this.journal.cache);
    if (snapshot !== undefined) {
      const track = this.trackOf(snapshot.subject);
      track.latest = snapshot.pages;
      // Cached pages among fetched ones say nothing of the server as it is now.
      if (snapshot.isOneWalk)
        ensure(track.samples, snapshot.identity, (): Sample[] => []).push({
          at,
          bodies: snapshot.pages.map(({ body }) => body),
        });
    }
  }

  private follow(
    { subject, owner, page }: Slot,
    before: Entry | undefined,
    after: Entry | undefined,
    at: Millis,
  ): void {
    const stay = before && this.lanes.get(slotId(before))?.stays.at(-1);
    const staysOn =
      after !== undefined && after.body === before?.body && after.requestSeq === before.requestSeq;
    if (stay && stay.freshUntil > at) stay.freshUntil = staysOn ? Math.max(at, staleSince(after)) : at;
    if (stay && !staysOn) stay.to = Math.min(stay.to, at);
    if (after === undefined || staysOn) return;
    const { stays } = ensure(this.lanes, slotId(after), () => ({
      slot: { subject, owner, page },
      stays: [] as Stay[],
    }));
    stays.push({ from: at, to: Infinity, freshUntil: Math.max(at, staleSince(after)) });
  }

  private noteStream(identity: string, isOpen: boolean, at: Millis): void {
    const wasListening = this.listening.size > 0;
    if (isOpen) this.listening.add(identity);
    else this.listening.delete(identity);
    const last = this.unwatched.at(-1);
    if (isOpen && !wasListening && last) last.to = at;
    if (wasListening && this.listening.size === 0) this.unwatched.push({ from: at, to: Infinity });
  }

  private trackOf(subject: Subject): Track {
    return ensure(this.tracks, subjectId(subject), () => ({
      subject,
      accesses: [],
      hits: [],
      notifications: [],
      samples: new Map(),
      latest: [],
    }));
  }

  private forgetBefore(start: Millis): void {
    this.start = start;
    this.unwatched = this.unwatched.filter(({ to }) => to >= start);
    for (const lane of this.lanes.values())
      if ((lane.stays[0]?.to ?? start) < start) lane.stays = lane.stays.filter(({ to }) => to >= start);
    const trim = <T>(list: T[], timeOf: (item: T) => Millis): void => {
      if (list[0] === undefined || timeOf(list[0]) >= start) return;
      const kept = list.findIndex((item) => timeOf(item) >= start);
      list.splice(0, kept === -1 ? list.length : kept);
    };
    for (const { accesses, hits, notifications, samples } of this.tracks.values()) {
      trim(accesses, Number);
      trim(hits, Number);
      trim(notifications, atOf);
      for (const list of samples.values()) trim(list, atOf);
    }
  }
}

function atOf({ at }: { readonly at: Millis }): Millis {
  return at;
}

function busiest({ samples }: Track): string {
  return [...samples].sort(([, a], [, b]) => b.length - a.length)[0]?.[0] ?? '';
}
