import { appended, ensure } from '../cache/collections';
import { compareItems } from '../cache/content';
import { type BodyId, type Entry, type Millis, staleSince } from '../cache/entry';
import type { CacheEvent } from '../cache/events';
import type { Journal } from '../cache/journal';
import { type Slot, slotId, type Subject, subjectId } from '../cache/keys';
import { NOTIFICATIONS } from '../cache/methods';
import { snapshotOf } from '../cache/snapshot';
import type { Effect } from '../cache/state';
import { type Interval, type Tally, tallyOf } from './rate';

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
  readonly identity: string;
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
  samples: Sample[];
  /** By identity, what is left of the samples that have gone with their events. */
  forgotten?: Map<string, Tally>;
  /** The pages as last seen. */
  latest: readonly Entry[];
}

/** The time between two looks, and what had happened by its end. */
export interface Observation extends Interval {
  readonly changedPages: readonly number[];
}

/** Notifications this close together are about one change. */
const BURST_MS = 20;
/** For a result that is announced for ever and never fetched again. */
const MOST_OLD_NOTIFICATIONS = 1_000;

/** When things happened: a projection of the journal for the Timeline view, the what-if and the advice. */
export class Timeline {
  readonly tracks = new Map<string, Track>();
  readonly lanes = new Map<string, { readonly slot: Slot; stays: Stay[] }>();
  /** When no stream was open, so that a change would have gone unheard. */
  unwatched: Span[] = [];
  start: Millis | undefined;
  isTapped = false;

  private readonly listening = new Set<string>();

  /** @param comparesAtOnce For a recording, whose bodies may be gone again before anybody looks. */
  constructor(
    private readonly journal: Journal,
    private readonly itemsOf: (body: BodyId) => readonly unknown[] | undefined,
    private readonly comparesAtOnce = false,
  ) {
    journal.subscribe((event, effect) => this.apply(event, effect));
    journal.onDrop(({ at }) => this.forgetBefore(at));
  }

  /** @param identity By default, the one that has looked most often. */
  observations(track: Track, identity = busiest(track)): Observation[] {
    const samples = track.samples.filter((sample) => sample.identity === identity);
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
    // In a recording, 0 stands for every body that was gone.
    if (before.bodies.join() === after.bodies.join() && !after.bodies.includes(0))
      return { pages: [], isChanged: false };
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
      track.accesses = appended(track.accesses, at);
      if (event.source === 'cache') track.hits = appended(track.hits, at);
    }
    if (event.type === 'notification') {
      const reads = [event.uri, ...(event.parentUris ?? [])].flatMap(
        (uri) => this.tracks.get(subjectId({ method: 'resources/read', uri })) ?? [],
      );
      const lists = NOTIFICATIONS[event.method].map((method) => this.trackOf({ method }));
      for (const track of [...reads, ...lists])
        track.notifications = appended(track.notifications, {
          at,
          identity: event.identity,
          simulated: event.origin === 'simulated',
        });
    }
    const snapshot = snapshotOf(event, this.journal.cache);
    if (snapshot !== undefined) {
      const track = this.trackOf(snapshot.subject);
      track.latest = snapshot.pages;
      // Cached pages among fetched ones say nothing of the server as it is now.
      if (snapshot.isOneWalk)
        this.addSample(track, {
          identity: snapshot.identity,
          at,
          bodies: snapshot.pages.map(({ body }) => body),
        });
    }
  }

  private addSample(track: Track, sample: Sample): void {
    const before =
      this.comparesAtOnce && track.samples.findLast(({ identity }) => identity === sample.identity);
    if (before) sample.changes = this.compare(track.subject, before, sample);
    track.samples = appended(track.samples, sample);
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
    const lane = ensure(this.lanes, slotId(after), () => ({
      slot: { subject, owner, page },
      stays: [] as Stay[],
    }));
    lane.stays = appended(lane.stays, {
      from: at,
      to: Infinity,
      freshUntil: Math.max(at, staleSince(after)),
    });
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
      samples: [],
      latest: [],
    }));
  }

  private *forgetBefore(start: Millis): Iterable<void> {
    this.start = start;
    this.unwatched = this.unwatched.filter(({ to }) => to >= start);
    const trim = <T>(list: T[], timeOf: (item: T) => Millis): void => {
      const kept = list.findIndex((item) => timeOf(item) >= start);
      if (kept !== 0) list.splice(0, kept === -1 ? list.length : kept);
    };
    for (const { stays } of this.lanes.values()) {
      trim(stays, ({ to }) => to);
      yield;
    }
    for (const track of this.tracks.values()) {
      for (const times of [track.accesses, track.hits]) trim(times, Number);
      this.tallyBefore(track, start);
      // A notification counts for the interval that it falls in, which may have begun before `start`.
      const oldest = Math.min(start, track.samples[0]?.at ?? start);
      const kept = track.notifications.filter(({ at }) => at >= oldest);
      track.notifications = kept.filter(({ at }, index) => at >= start || index < MOST_OLD_NOTIFICATIONS);
      yield;
    }
  }

  /** Each identity's last old sample stays, as the start of its next interval. */
  private tallyBefore(track: Track, start: Millis): void {
    const old = track.samples.filter(({ at }) => at < start);
    const anchors = new Map(old.map((sample) => [sample.identity, sample]));
    if (anchors.size === old.length) return;
    for (const identity of anchors.keys()) {
      // The first sample that stays is compared here too, while the body before it is still held.
      const until = track.samples.findIndex((sample) => sample.identity === identity && sample.at >= start);
      const samples = until === -1 ? old : track.samples.slice(0, until + 1);
      const ended = this.observations({ ...track, samples }, identity).filter(({ to }) => to < start);
      (track.forgotten ??= new Map()).set(identity, tallyOf(ended, track.forgotten.get(identity)));
    }
    track.samples = [
      ...old.filter((sample) => anchors.get(sample.identity) === sample),
      ...track.samples.slice(old.length),
    ];
  }
}

/** The identity that has looked most often. */
export function busiest({ samples, forgotten }: Track): string {
  const counts = new Map([...(forgotten ?? [])].map(([identity, { intervals }]) => [identity, intervals]));
  for (const { identity } of samples) counts.set(identity, (counts.get(identity) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a)[0]?.[0] ?? '';
}
