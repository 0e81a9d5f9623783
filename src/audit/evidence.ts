import type { BodyId, Entry, Millis } from '../cache/entry';
import type { CacheEvent, ConnectionEvent } from '../cache/events';
import { type Subject, subjectId } from '../cache/keys';
import { isList, type Method, NOTIFICATIONS } from '../cache/methods';
import { type Snapshot, snapshotOf } from '../cache/snapshot';
import type { CacheState, Effect } from '../cache/state';
import { ensure } from '../cache/store';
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
  /** The latest few of each identity, oldest first. */
  readonly snapshots: Map<string, Snapshot[]>;
  /** The latest real notifications that covered it. */
  readonly notifications: { readonly identity: string; readonly at: Millis }[];
  readonly comparisons: Comparison[];
  /** An answer that was no usable result. */
  unusable?: string;
  rejectedAfterRestart?: { readonly page: number; readonly code?: number };
  acceptsMadeUpCursor?: boolean;
}

const KEPT_SNAPSHOTS = 12;
const KEPT_NOTIFICATIONS = 2_000;

/** What a server did, gathered from events. Simulated ones never count against it. */
export class Evidence {
  readonly subjects = new Map<string, SubjectEvidence>();
  readonly coverage = new Coverage();
  readonly host = new HostConduct();
  readonly listenViolations = new Set<string>();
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

  /** The identity that was answered first. */
  get firstIdentity(): string {
    return [...this.subjects.values()].flatMap(({ latest }) => [...latest.values()])[0]?.fetchedBy ?? '';
  }

  find(method: Method): SubjectEvidence | undefined {
    return this.subjects.get(method);
  }

  /** @returns The subjects about which there is now more to say. */
  apply(event: CacheEvent, effect: Effect, cache: CacheState): SubjectEvidence[] {
    this.host.apply(event, cache);
    if (event.type === 'stream') this.coverage.apply(event);
    if (event.origin === 'simulated') return [];
    if (event.type === 'connection') {
      this.connection = event;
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
      for (const { notifications } of covered)
        keep(notifications, { identity: event.identity, at: event.at }, KEPT_NOTIFICATIONS);
      return covered;
    }
    if (event.type === 'checkpoint') return event.pages.map((page) => this.notePage(page));
    const snapshot = snapshotOf(event, cache);
    if (snapshot !== undefined) {
      const evidence = this.of(snapshot.subject);
      keep(
        ensure(evidence.snapshots, snapshot.identity, (): Snapshot[] => []),
        snapshot,
        KEPT_SNAPSHOTS,
      );
      return [evidence];
    }
    return this.noteAnswer(event, effect);
  }

  private notePage(page: Entry): SubjectEvidence {
    const evidence = this.of(page.subject);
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

function keep<T>(list: T[], item: T, most: number): void {
  if (list.push(item) > most) list.splice(0, Math.ceil(most / 12));
}
