import { ensure } from './collections';
import { type Cause, type Entry, isFresh, lifetimeFrom, type Reason } from './entry';
import type {
  CacheEvent,
  FailureEvent,
  NotificationEvent,
  PageRequest,
  ResponseEvent,
  Selector,
  Stamp,
} from './events';
import { isNotFound } from './failure';
import { canJoin, type Flight, invalidationInFlight } from './flights';
import { effectiveScope, effectiveTtl } from './hints';
import { type Slot, type Subject, subjectId } from './keys';
import { type Method, NOTIFICATIONS } from './methods';
import { place } from './placement';
import { type Change, EntryStore, selects } from './store';

export interface Effect {
  readonly changes: readonly Change[];
  /** The request that this event began or ended. */
  readonly request?: PageRequest;
  /** The page that a response brought, whether or not it was stored. */
  readonly received?: Entry;
}

const NO_EFFECT: Effect = { changes: [] };

/** The cache of one server, as a fold over its events. It reads no clock and does no I/O. */
export class CacheState {
  readonly entries = new EntryStore();
  readonly flights = new Map<number, Flight>();
  /** The total that Advance Clock has skipped. */
  skippedMs = 0;

  private generations = 0;
  private readonly credentials = new Map<string, number>();
  private readonly listChanges = new Map<Method, number>();
  private readonly simulatedRejections = new Set<Method>();
  /** Identities whose last answer was a 401 or 403, and the subjects that each is still refused. */
  private readonly deniedIdentities = new Set<string>();
  private readonly deniedSubjects = new Map<string, Set<string>>();

  /** @param sharesPublic False on stdio, where each identity is a process of its own. */
  constructor(public sharesPublic: boolean) {}

  apply(event: CacheEvent): Effect {
    switch (event.type) {
      case 'access':
      case 'stream':
      case 'connection':
      case 'probe':
      case 'violation':
      case 'call':
        return NO_EFFECT;
      case 'request': {
        const { seq, at, request } = event;
        const credential = this.credentialOf(request.identity);
        this.flights.set(seq, { seq, at, request, credential, updatedUris: new Map() });
        return { changes: [], request };
      }
      case 'response':
      case 'failure': {
        const flight = this.flights.get(event.requestSeq);
        if (flight === undefined) return NO_EFFECT;
        this.flights.delete(flight.seq);
        return event.type === 'response' ? this.receive(flight, event) : this.fail(flight, event);
      }
      case 'notification':
        return { changes: this.notify(event) };
      case 'invalidation':
        return { changes: this.invalidate(event.selector, because(event.cause, event, event.detail)) };
      case 'unlisted': {
        const reason = because('removed', event, 'It left the resource list.');
        return {
          changes: this.removeFor(event.identity, { method: 'resources/read', uri: event.uri }, reason),
        };
      }
      case 'credentials':
        this.credentials.set(event.identity, this.credentialOf(event.identity) + 1);
        return this.dropAll(because('credentials-changed', event), ({ owner }) => owner === event.identity);
      case 'clear':
        this.sharesPublic = event.sharesPublic;
        this.skippedMs = 0;
        for (const flight of this.flights.values()) flight.isDisowned = true;
        return this.dropAll(because('cleared', event, event.detail), () => true);
      case 'checkpoint':
        this.sharesPublic = event.sharesPublic;
        return { changes: event.pages.flatMap((entry) => this.restore(entry)) };
      case 'eviction': {
        const reason = because('evicted', event);
        const evict = (entry: Entry): Change =>
          this.entries.update(entry, { evicted: true, invalidatedBy: entry.invalidatedBy ?? reason }, reason);
        const holders = this.entries.of(event.subject).filter(({ body }) => body === event.body);
        return { changes: holders.map(evict) };
      }
      case 'clock':
        this.skippedMs += event.advancedMs;
        for (const entry of this.entries.all().filter((candidate) => isFresh(candidate, event.at))) {
          this.entries.put({ ...entry, expiresAt: entry.expiresAt - event.advancedMs, agedAt: event.at });
        }
        return NO_EFFECT;
    }
  }

  credentialOf(identity: string): number {
    return this.credentials.get(identity) ?? 0;
  }

  /** How many notifications have covered a list. A walk that sees this grow was interrupted. */
  changesOf(method: Method): number {
    return this.listChanges.get(method) ?? 0;
  }

  isDenied(identity: string, subject: Subject): boolean {
    return (
      this.deniedIdentities.has(identity) || !!this.deniedSubjects.get(identity)?.has(subjectId(subject))
    );
  }

  joinableFlight(request: PageRequest): Flight | undefined {
    const credential = this.credentialOf(request.identity);
    return [...this.flights.values()].find((flight) => canJoin(flight, request, credential));
  }

  /** Where a request shows before its answer, and so its scope, is known. */
  slotFor({ identity, subject, page }: Pick<PageRequest, 'identity' | 'subject' | 'page'>): Slot {
    return this.entries.visibleTo(identity, subject, page) ?? { subject, page, owner: identity };
  }

  private restore(entry: Entry): Change[] {
    this.generations = Math.max(this.generations, entry.generation);
    if (this.entries.at(entry) !== undefined) return [];
    this.entries.put(entry);
    return [
      { slot: entry, reason: { cause: 'fetched', at: entry.receivedAt, simulated: false }, after: entry },
    ];
  }

  private receive(flight: Flight, event: ResponseEvent & Stamp): Effect {
    const { request } = flight;
    const { identity, subject } = request;
    this.deniedIdentities.delete(identity);
    this.deniedSubjects.get(identity)?.delete(subjectId(subject));

    const received = this.entryFrom(flight, event);
    if (flight.isDisowned) return { changes: [], request, received };
    const refusal = this.whyNotStored(received, event);
    if (refusal !== undefined) return { changes: [this.note(request, refusal)], request, received };

    const isSimulated =
      request.cause === 'cursor-rejected' && this.simulatedRejections.delete(subject.method);
    const rejection =
      request.cause === 'cursor-rejected' && request.page === 1
        ? { ...because(request.cause, event), simulated: isSimulated }
        : undefined;
    const changes = place(this.entries, received, because('fetched', event), rejection);
    if (changes.length > 0 && received.invalidatedBy !== undefined) {
      const detail = `${received.invalidatedBy.detail ?? 'It'} came while the request was in flight.`;
      const reason = { ...received.invalidatedBy, at: event.at, detail };
      changes.push({
        slot: received,
        reason,
        before: { ...received, invalidatedBy: undefined },
        after: received,
      });
    }
    return { changes, request, received };
  }

  private entryFrom(flight: Flight, { summary, at }: ResponseEvent & Stamp): Entry {
    const { identity, subject, page, cursor, followsPrivate, generation } = flight.request;
    const ttlMs = effectiveTtl(summary.sent);
    const { expiresAt, invalidatedBy } = lifetimeFrom(
      at,
      ttlMs,
      invalidationInFlight(flight, summary.heldUris),
    );
    const scope = followsPrivate ? 'private' : effectiveScope(summary.sent);
    // A spread would be shorter, and makes every later read of an entry slower.
    return {
      body: summary.body,
      bytes: summary.bytes,
      itemCount: summary.itemCount,
      sent: summary.sent,
      nextCursor: summary.nextCursor,
      heldUris: summary.heldUris,
      defect: summary.defect,
      violation: summary.violation,
      predatesHints: summary.predatesHints,
      subject,
      page,
      owner: scope === 'public' && this.sharesPublic ? undefined : identity,
      cursor,
      ttlMs,
      scope,
      requestedAt: flight.at,
      receivedAt: at,
      expiresAt,
      invalidatedBy,
      requestSeq: flight.seq,
      fetchedBy: identity,
      credential: flight.credential,
      generation: generation ?? ++this.generations,
    };
  }

  private whyNotStored(entry: Entry, event: ResponseEvent & Stamp): Reason | undefined {
    if (entry.owner !== undefined && entry.credential !== this.credentialOf(entry.owner)) {
      return because('credentials-changed', event, 'A response to the old credential was discarded.');
    }
    return event.neededInput
      ? because('not-cacheable', event, 'The result depends on input that is not part of the key.')
      : undefined;
  }

  private fail({ request }: Flight, event: FailureEvent & Stamp): Effect {
    const { identity, subject } = request;
    const { failure } = event;
    if (failure.kind === 'cancelled') return { changes: [], request };
    if (failure.kind === 'rpc' && event.origin === 'simulated') this.simulatedRejections.add(subject.method);
    if (failure.kind === 'denied') {
      this.deniedIdentities.add(identity);
      ensure(this.deniedSubjects, identity, () => new Set<string>()).add(subjectId(subject));
    }
    if (subject.method === 'resources/read' && isNotFound(failure)) {
      const changes = this.removeFor(identity, subject, because('removed', event, failure.message));
      if (changes.length > 0) return { changes, request };
    }
    const cause = failure.kind === 'input' ? 'not-cacheable' : 'refetch-failed';
    return { changes: [this.note(request, because(cause, event, failure.message))], request };
  }

  private notify(event: NotificationEvent & Stamp): Change[] {
    const { uri } = event;
    const reason = because('notification', event, event.method);
    if (uri === undefined) {
      return NOTIFICATIONS[event.method].flatMap((method) => {
        this.listChanges.set(method, this.changesOf(method) + 1);
        return this.invalidate({ method }, reason);
      });
    }
    for (const flight of this.flights.values()) {
      if (flight.request.subject.method === 'resources/read') flight.updatedUris.set(uri, reason);
    }
    const named = [uri, ...(event.parentUris ?? [])].flatMap((readUri) =>
      this.invalidate({ method: 'resources/read', uri: readUri }, reason),
    );
    return [...named, ...this.markStale(this.entries.readsHolding(uri), reason)];
  }

  private invalidate(selector: Selector, reason: Reason): Change[] {
    for (const flight of this.flights.values()) {
      const { request } = flight;
      if (selects(selector, request) && (selector.identity ?? request.identity) === request.identity) {
        flight.invalidatedBy ??= reason;
      }
    }
    return this.markStale(this.entries.select(selector), reason);
  }

  /** The rest of a burst changes nothing, so it leaves no trace on the entry. */
  private markStale(entries: readonly Entry[], reason: Reason): Change[] {
    return entries
      .filter(
        ({ invalidatedBy }) =>
          invalidatedBy?.cause !== reason.cause || invalidatedBy.simulated !== reason.simulated,
      )
      .map((entry) => this.entries.update(entry, { invalidatedBy: reason }, reason));
  }

  /** A shared entry that another identity fetched stays, for the others. */
  private removeFor(identity: string, subject: Subject, reason: Reason): Change[] {
    return this.entries.of(subject).flatMap((entry) => {
      if (entry.fetchedBy === identity) return this.entries.drop(entry, reason);
      const withheldFrom = entry.withheldFrom ?? [];
      if (entry.owner !== undefined || withheldFrom.includes(identity)) return [];
      const forOne = { ...reason, detail: `For ${identity} only. ${reason.detail ?? ''}` };
      return this.entries.update(entry, { withheldFrom: [...withheldFrom, identity] }, forOne);
    });
  }

  private dropAll(reason: Reason, matches: (entry: Entry) => boolean): Effect {
    const doomed = this.entries.all().filter(matches);
    return { changes: doomed.map((entry) => this.entries.drop(entry, reason)) };
  }

  /** A line for the history that leaves the entry as it is. */
  private note(request: PageRequest, reason: Reason): Change {
    const slot = this.slotFor(request);
    const entry = this.entries.at(slot);
    return { slot, reason, before: entry, after: entry };
  }
}

function because(cause: Cause, { at, origin }: Stamp, detail?: string): Reason {
  return { cause, at, simulated: origin === 'simulated', detail };
}
