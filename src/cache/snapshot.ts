import type { Entry, Millis } from './entry';
import type { CacheEvent } from './events';
import type { Subject } from './keys';
import type { CacheState } from './state';

/** A whole list or read, as one identity saw it just after asking the server. */
export interface Snapshot {
  readonly identity: string;
  readonly subject: Subject;
  readonly pages: readonly Entry[];
  /** When the first of its pages was asked for. */
  readonly from: Millis;
  readonly to: Millis;
  /** Every page comes from one walk. */
  readonly isOneWalk: boolean;
}

/** What an event showed of the server's content, if anything. Call it once the event is applied. */
export function snapshotOf(event: CacheEvent, cache: CacheState): Snapshot | undefined {
  if (event.type !== 'probe' && !(event.type === 'access' && event.source === 'server')) return undefined;
  const { identity, subject, at } = event;
  const pages = event.type === 'probe' ? event.pages : cache.entries.chain(identity, subject);
  const [first] = pages;
  if (first === undefined || (event.type === 'access' && event.wasNotStored)) return undefined;
  const from = pages.reduce((earliest, { requestedAt }) => Math.min(earliest, requestedAt), at);
  return {
    identity,
    subject,
    pages,
    from,
    to: at,
    isOneWalk: pages.every(({ generation }) => generation === first.generation),
  };
}
