import type { BodyId, Cause, Entry, Millis, PageSummary } from './entry';
import type { Failure } from './failure';
import type { Subject } from './keys';
import type { Method, NotificationMethod } from './methods';

export type Origin = 'live' | 'simulated' | 'tapped';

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
  /** The result was served but not stored, so the cache still holds an older one, or none. */
  readonly wasNotStored?: boolean;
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
  /** How the acknowledged subjects differ from those of the stream before. */
  readonly gained?: readonly Subject[];
  readonly lost?: readonly Subject[];
  /** What the server advertises and did not acknowledge. */
  readonly refusal?: string;
}

export interface ConnectionEvent {
  readonly type: 'connection';
  readonly identity: string;
  readonly transport: 'stdio' | 'http' | 'sse';
  readonly protocolVersion: string;
  readonly hasHints: boolean;
  readonly isAuthenticated: boolean;
  /** For a tap: the server advertises some notification. Absent if the host did not ask through the tap. */
  readonly offersNotifications?: boolean;
  /** For a tap: nothing in the traffic tells one host from another. */
  readonly mixesHosts?: boolean;
}

/** A fetch beside the cache, which changes no entry. */
export interface ProbeEvent {
  readonly type: 'probe';
  readonly identity: string;
  readonly subject: Subject;
  readonly pages: readonly Entry[];
}

export type EventDraft =
  | AccessEvent
  | ResponseEvent
  | FailureEvent
  | NotificationEvent
  | StreamEvent
  | ConnectionEvent
  | ProbeEvent
  /** The entries with which a recording begins. */
  | { readonly type: 'checkpoint'; readonly sharesPublic: boolean; readonly pages: readonly Entry[] }
  /** A notification that broke the rules of `subscriptions/listen`. */
  | { readonly type: 'violation'; readonly detail: string }
  /** A tapped host called a tool. */
  | { readonly type: 'call'; readonly identity: string }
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
