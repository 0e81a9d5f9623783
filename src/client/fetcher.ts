import type { PageRequest } from '../cache/events';
import type { Failure } from '../cache/failure';
import type { Journal } from '../cache/journal';
import { requestParams } from '../cache/keys';
import type { Answer } from '../cache/walk';
import type { BodyStore } from './bodies';
import { CANCELLED, type Connection, failureOf } from './connection';
import { type Elicit, exchange } from './exchange';

export interface Caller {
  readonly signal?: AbortSignal;
  readonly elicit?: Elicit;
  readonly onRequest?: (request: PageRequest) => void;
}

/** What a fetcher needs from the world around it. */
export interface Upstream {
  /** The connection of the request's identity, once it listens for changes to the request's subject. */
  connectionFor(request: PageRequest): Promise<Connection>;
  simulatedFailure(request: PageRequest): Failure | undefined;
}

interface SharedRequest {
  readonly answer: Promise<Answer>;
  /** Absent when the caller that began the request cannot cancel, and so will never leave. */
  readonly abort?: AbortController;
  waiters: number;
}

/** Fetches single pages into the journal. Concurrent callers share a request until the last one leaves. */
export class PageFetcher {
  private readonly shared = new Map<number, SharedRequest>();

  constructor(
    private readonly journal: Journal,
    private readonly bodies: BodyStore,
    private readonly upstream: Upstream,
  ) {}

  fetch(request: PageRequest, { signal, elicit, onRequest }: Caller): Promise<Answer> {
    if (signal?.aborted) return Promise.resolve({ failure: CANCELLED });
    onRequest?.(request);
    const flight = this.journal.cache.joinableFlight(request);
    const joined = flight && this.shared.get(flight.seq);
    const shared = joined && !joined.abort?.signal.aborted ? joined : this.send(request, { signal, elicit });
    shared.waiters += 1;
    if (signal === undefined) return shared.answer;

    return new Promise((resolve) => {
      const leave = (): void => {
        if (--shared.waiters === 0) shared.abort?.abort();
        resolve({ failure: CANCELLED });
      };
      signal.addEventListener('abort', leave, { once: true });
      void shared.answer.then((answer) => {
        signal.removeEventListener('abort', leave);
        resolve(answer);
      });
    });
  }

  private send(request: PageRequest, { signal, elicit }: Caller): SharedRequest {
    const requestSeq = this.journal.nextSeq;
    const simulated = this.upstream.simulatedFailure(request);
    const origin = simulated === undefined ? 'live' : 'simulated';
    const abort = signal && new AbortController();
    const fail = (failure: Failure): Answer => {
      this.journal.record({ type: 'failure', requestSeq, failure }, origin);
      return { failure };
    };
    const settle = async (): Promise<Answer> => {
      if (simulated !== undefined) return fail(await Promise.resolve(simulated));
      try {
        const { subject, cursor } = request;
        const connection = await this.upstream.connectionFor(request);
        const options = { signal: abort?.signal, elicit };
        const { result, neededInput } = await exchange(
          connection,
          subject.method,
          requestParams(subject, cursor),
          options,
        );
        const replaces = this.journal.cache.entries.visibleTo(request.identity, subject, request.page)?.body;
        const summary = this.bodies.add(subject, result, connection.hasHints, replaces);
        const { received } = this.journal.record({ type: 'response', requestSeq, summary, neededInput });
        return received === undefined ? { failure: CANCELLED } : { received };
      } catch (error) {
        return fail(abort?.signal.aborted ? CANCELLED : failureOf(error));
      }
    };

    this.journal.record({ type: 'request', request }, origin);
    const shared = { answer: settle().finally(() => this.shared.delete(requestSeq)), abort, waiters: 0 };
    this.shared.set(requestSeq, shared);
    return shared;
  }
}
