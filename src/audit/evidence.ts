import { appended, ensure } from '../cache/collections';
import type { BodyId, Entry, Millis } from '../cache/entry';
import type { CacheEvent, ConnectionEvent } from '../cache/events';
import { type Subject, subjectId } from '../cache/keys';
import { isList, type Method, METHOD_NAMES, NOTIFICATIONS } from '../cache/methods';
import { type Snapshot, snapshotOf } from '../cache/snapshot';
import type { CacheState, Effect } from '../cache/state';
import { Coverage } from './coverage';
import { HostConduct } from './host-conduct';

/** The same subject, fetched in turns over two connections. */
export interface Comparison {
  /** The other side's identity. Absent when it has the same credentials. */
  readonly identity?: string;
  readonly ours: readonly Snapshot[];
  readonly theirs: readonly Snapshot[];
  /** Why the other side got nothing. */
  readonly refusal?: string;
}

export interface SubjectEvidence {
  readonly subject: Subject;
  /** The latest response for each identity and page. */
  readonly latest: Map<string, Entry>;
  /** Those of each identity, oldest first. */
  readonly snapshots: Map<string, Snapshot[]>;
  /** The latest real notifications that covered it. */
  readonly notifications: { readonly identity: string; readonly at: Millis }[];
  /** The time of the latest notification that was dropped for its age. */
  forgottenUntil?: Millis;
  readonly comparisons: Comparison[];
  /** An answer that was no usable result. */
  unusable?: string;
  rejectedAfterRestart?: { readonly page: number; readonly code?: number };
  acceptsMadeUpCursor?: boolean;
}

const KEPT_NOTIFICATIONS = 2_000;

/** What a server did, gathered from events. Simulated ones never count against it. */
export class Evidence {
  readonly subjects = new Map<string, SubjectEvidence>();
  readonly coverage = new Coverage();
  readonly host = new HostConduct();
  readonly listenViolations = new Set<string>();
  /** The identity that was answered first. */
  firstAnswered: string | undefined;
  /** Which kinds of comparison an audit has made. */
  readonly compared = new Set<'identity' | 'connection'>();
  connection: ConnectionEvent | undefined;
  /** Some connection carried a credential. */
  isAuthenticated = false;

  constructor(readonly itemsOf: (body: BodyId) => readonly unknown[] | undefined) {}

  of(subject: Subject): SubjectEvidence {
    return ensure(this.subjects, subjectId(subject), () => ({
      subject,
      latest: new Map(),
      snapshots: new Map(),
      notifications: [],
      comparisons: [],
    }));
  }

  get lists(): SubjectEvidence[] {
    return METHOD_NAMES.filter(isList).flatMap((method) => this.find(method) ?? []);
  }

  find(method: Method): SubjectEvidence | undefined {
    return this.subjects.get(method);
  }

  shortestTtlOf(subject: Subject): number {
    const pages = [...(this.subjects.get(subjectId(subject))?.latest.values() ?? [])];
    return pages.reduce((least, { ttlMs }) => Math.min(least, ttlMs), pages[0]?.ttlMs ?? 0);
  }

  /** @returns The subjects about which there is now more to say. */
  apply(event: CacheEvent, effect: Effect, cache: CacheState): SubjectEvidence[] {
    this.host.apply(event, cache);
    if (event.type === 'stream') this.coverage.apply(event);
    if (event.origin === 'simulated') return [];
    if (event.type === 'connection') {
      if (event.hasHints || !this.connection?.hasHints) this.connection = event;
      this.isAuthenticated ||= event.isAuthenticated;
    }
    if (event.type === 'violation') this.listenViolations.add(event.detail);
    if (event.type === 'notification') {
      const subjects: Subject[] =
        event.uri === undefined
          ? NOTIFICATIONS[event.method].map((method) => ({ method }))
          : [
              event.uri,
              ...(event.parentUris ?? []),
              ...cache.entries.readsHolding(event.uri).map(({ subject }) => subject.uri),
            ].map((uri) => ({ method: 'resources/read', uri }));
      const isKnown = (subject: Subject): boolean =>
        subject.uri === undefined || this.subjects.has(subjectId(subject));
      const covered = [...new Set(subjects.filter(isKnown).map((subject) => this.of(subject)))];
      for (const about of covered) {
        if (about.notifications.push({ identity: event.identity, at: event.at }) > KEPT_NOTIFICATIONS)
          thinOut(about);
      }
      return covered;
    }
    if (event.type === 'checkpoint') return event.pages.map((page) => this.notePage(page));
    const snapshot = snapshotOf(event, cache);
    if (snapshot !== undefined) {
      const evidence = this.of(snapshot.subject);
      const { identity } = snapshot;
      evidence.snapshots.set(identity, appended(evidence.snapshots.get(identity) ?? [], snapshot));
      return [evidence];
    }
    return this.noteAnswer(event, effect);
  }

  private notePage(page: Entry): SubjectEvidence {
    const evidence = this.of(page.subject);
    this.firstAnswered ??= page.fetchedBy;
    evidence.latest.set(`${page.page} ${page.fetchedBy}`, page);
    return evidence;
  }

  private noteAnswer(event: CacheEvent, { request, received }: Effect): SubjectEvidence[] {
    if (request === undefined) return [];
    const evidence = this.of(request.subject);
    if (received !== undefined) this.notePage(received);
    const failure = event.type === 'failure' ? event.failure : undefined;
    const neededInput = failure?.kind === 'input' || (event.type === 'response' && event.neededInput);
    if (neededInput && isList(request.subject.method))
      evidence.unusable = `${request.subject.method} answered input_required, which a list must not.`;
    if (failure?.kind === 'malformed') evidence.unusable = failure.message;
    if (failure?.kind === 'rpc' && request.cause === 'cursor-rejected' && request.page > 1) {
      evidence.rejectedAfterRestart = { page: request.page, code: failure.code };
    }
    return [evidence];
  }
}

/** Thins a storm before it drops the oldest, so that no recent stretch of time comes to look silent. */
function thinOut(about: SubjectEvidence): void {
  const { notifications } = about;
  const isCrowded = (index: number): boolean =>
    (notifications[index + 1]?.at ?? Infinity) - (notifications[index - 1]?.at ?? -Infinity) < 100;
  const kept = notifications.filter((_each, index) => index % 2 === 0 || !isCrowded(index));
  about.forgottenUntil =
    kept.splice(0, kept.length - KEPT_NOTIFICATIONS * 0.75).at(-1)?.at ?? about.forgottenUntil;
  notifications.splice(0, Infinity, ...kept);
}
