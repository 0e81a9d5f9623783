import { setImmediate } from 'node:timers/promises';
import type { PageRequest } from '../cache/events';
import type { Failure } from '../cache/failure';
import type { Method, NotificationMethod } from '../cache/methods';
import type { Link, LinkHost } from './link';

/** A storm yields to the editor this often. */
const SLICE_MS = 10;

/** Things that did not happen, fed to the cache by the same path as those that did. None reaches the server. */
export class Simulations {
  unreachable = false;
  private readonly rejectingCursor = new Set<Method>();

  constructor(private readonly host: LinkHost) {}

  async notify(
    link: Link,
    { method, uri, count }: { method: NotificationMethod; uri?: string; count: number },
    signal?: AbortSignal,
  ): Promise<void> {
    let sliceEnd = performance.now() + SLICE_MS;
    for (let sent = 0; sent < count && !signal?.aborted; sent += 1) {
      link.notify(method, uri, 'simulated');
      if (performance.now() < sliceEnd) continue;
      await setImmediate();
      sliceEnd = performance.now() + SLICE_MS;
    }
  }

  advanceClock(advancedMs: number): void {
    this.host.journal.record({ type: 'clock', advancedMs }, 'simulated');
  }

  dropStream({ state }: Link): void {
    if (state.kind !== 'connected' || state.listener.status.state !== 'listening') {
      throw new Error('There is no stream to drop: the inspector is not listening to this server.');
    }
    state.listener.simulateDrop();
  }

  changeToken(identity: string): void {
    this.host.journal.record({ type: 'credentials', identity }, 'simulated');
  }

  setUnreachable(unreachable: boolean): void {
    this.unreachable = unreachable;
    this.host.onChange();
  }

  /** Makes page 2 stale, so that the next access has a cursor to send. */
  rejectNextCursor(identity: string, method: Method): void {
    const { journal } = this.host;
    if (journal.cache.entries.chain(identity, { method }).length < 2) {
      throw new Error(`${method} has no second page, so there is no cursor to reject.`);
    }
    this.rejectingCursor.add(method);
    const selector = { method, identity, page: 2 };
    journal.record(
      { type: 'invalidation', cause: 'forced', selector, detail: 'To send its cursor.' },
      'simulated',
    );
  }

  failureFor({ subject, cursor }: PageRequest): Failure | undefined {
    if (this.unreachable) return { kind: 'network', message: 'The server is unreachable (simulated).' };
    if (cursor === undefined || !this.rejectingCursor.delete(subject.method)) return undefined;
    return { kind: 'rpc', code: -32602, message: 'The cursor was rejected (simulated).' };
  }

  reset(): void {
    this.unreachable = false;
    this.rejectingCursor.clear();
  }
}
