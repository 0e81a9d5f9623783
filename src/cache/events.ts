import type { BodyId, Cause, Millis, PageSummary } from './entry';
import type { Failure } from './failure';
import type { Subject } from './keys';
import type { Method, NotificationMethod } from './methods';

export type Origin = 'live' | 'simulated';

export type Source = 'cache' | 'server' | 'stale';

/** Why a page was asked for: what had made it stale, or why the walk could not use the cache. */
export type RequestCause = Cause | 'missing' | 'foreign-cursor' | 'consistent';

export interface PageRequest {
  readonly identity: string;
  readonly subject: Subject;
  readonly page: number;
  readonly cursor?: string;
  readonly cause: RequestCause;
  /** An earlier page of this walk was private, so this one will be too. */
  readonly followsPrivate: boolean;
  /** Set when this walk has just fetched the page before. */
  readonly generation?: number;
}

/** Narrows an event to some entries. A field that is left out matches all. */
export interface Selector {
  readonly method?: Method;
  readonly uri?: string;
  readonly page?: number;
  /** The entries that this identity can be served. */
  readonly identity?: string;
  readonly fetchedBy?: string;
}

export interface AccessEvent {
  readonly type: 'access';
  readonly identity: string;
  readonly subject: Subject;
  readonly source: Source;
  readonly fetchedPages: readonly number[];
  /** Our own reload, such as a forced one, which says nothing about the hit rate. */
  readonly isRefresh: boolean;
  /** Set when every page was fetched. */
  readonly rebuiltBy?: RequestCause;
  /** How long the stalest page served had been stale. */
  readonly staleForMs?: number;
}

export interface ResponseEvent {
  readonly type: 'response';
  readonly requestSeq: number;
  readonly summary: PageSummary;
  /** The result came from a retry that carried `inputResponses` or `requestState`. */
  readonly neededInput: boolean;
}

export interface FailureEvent {
  readonly type: 'failure';
  readonly requestSeq: number;
  readonly failure: Failure;
}

export interface NotificationEvent {
  readonly type: 'notification';
  readonly identity: string;
  readonly method: NotificationMethod;
  readonly uri?: string;
  /** The subscribed URIs that an update to one of their sub-resources came through. */
  readonly parentUris?: readonly string[];
}

export interface StreamEvent {
  readonly type: 'stream';
  readonly identity: string;
  readonly state: 'open' | 'dropped' | 'closed';
}

export type EventDraft =
  | AccessEvent
  | ResponseEvent
  | FailureEvent
  | NotificationEvent
  | StreamEvent
  | { readonly type: 'request'; readonly request: PageRequest }
  | {
      readonly type: 'invalidation';
      readonly cause: 'forced' | 'tool-error';
      readonly selector: Selector;
      readonly detail?: string;
    }
  | { readonly type: 'unlisted'; readonly identity: string; readonly uri: string }
  | { readonly type: 'credentials'; readonly identity: string }
  | { readonly type: 'eviction'; readonly subject: Subject; readonly body: BodyId }
  | { readonly type: 'clear'; readonly sharesPublic: boolean; readonly detail?: string }
  | { readonly type: 'clock'; readonly advancedMs: number };

export interface Stamp {
  readonly seq: number;
  readonly at: Millis;
  readonly origin: Origin;
}

export type CacheEvent = EventDraft & Stamp;
