import type { Failure } from '../cache/failure';
import type { JsonObject } from '../cache/json';
import type { NotificationMethod } from '../cache/methods';
import type { CallerMarks } from '../credentials/caller';

export type TransportKind = 'stdio' | 'http' | 'sse';

export interface Capabilities {
  readonly tools?: { readonly listChanged?: boolean };
  readonly prompts?: { readonly listChanged?: boolean };
  readonly resources?: { readonly listChanged?: boolean; readonly subscribe?: boolean };
}

export interface ListenFilter {
  readonly toolsListChanged?: boolean;
  readonly promptsListChanged?: boolean;
  readonly resourcesListChanged?: boolean;
  readonly resourceSubscriptions?: string[];
}

export interface Subscription {
  readonly acknowledged: ListenFilter;
  /** Settles when the stream ends without our asking. */
  readonly lost: Promise<void>;
}

export interface RequestOptions {
  readonly signal?: AbortSignal;
  /** For `tools/call`: the tool's definition, which says which arguments also travel as headers. */
  readonly tool?: JsonObject;
}

/** One identity's connection to a server. Its methods reject with a `FailureError`. */
export interface Connection {
  readonly transport: TransportKind;
  readonly protocolVersion: string;
  /** False before revision 2026-07-28, which brought discovery and cache hints. */
  readonly hasHints: boolean;
  readonly capabilities: Capabilities;
  /** What the server could know this caller by. */
  readonly marks: CallerMarks;
  /** The places of the definition's credentials that this caller goes without. */
  readonly withheld: readonly string[];
  /** Resolves to the result exactly as the server sent it, valid or not. */
  request(method: string, params: JsonObject, options?: RequestOptions): Promise<JsonObject>;
  /** Replaces the current subscription, with no gap and no notification counted twice. */
  listen(filter: ListenFilter): Promise<Subscription>;
  /** Ends the current subscription. Notifications are ignored until the next `listen`. */
  stopListening(): void;
  close(): Promise<void>;
}

export type LogLevel = 'info' | 'warn' | 'error';
export type Log = (level: LogLevel, message: string) => void;

export interface ConnectionEvents {
  readonly log: Log;
  onNotification(method: NotificationMethod, uri: string | undefined): void;
  /** A notification broke the rules of `subscriptions/listen`. It still counts. */
  onViolation(detail: string): void;
  /** The connection ended without our asking. */
  onLost(failure: Failure): void;
}

export class FailureError extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

export const CANCELLED: Failure = { kind: 'cancelled', message: 'Cancelled.' };

export function failureOf(error: unknown): Failure {
  // Not `instanceof`: the SDK's bundle has its own copy of the class.
  if (error instanceof Error && 'failure' in error) return error.failure as Failure;
  return { kind: 'network', message: error instanceof Error ? error.message : String(error) };
}

export interface SignedOut {
  readonly revoked: boolean;
  /** Why the tokens may work until they expire. */
  readonly reason?: string;
}
