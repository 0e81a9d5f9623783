import type { Origin } from '../cache/events';
import type { Failure } from '../cache/failure';
import type { Journal } from '../cache/journal';
import type { Subject } from '../cache/keys';
import type { NotificationMethod } from '../cache/methods';
import { isAuthenticated } from '../credentials/caller';
import type { Redactor } from '../credentials/redactor';
import {
  CANCELLED,
  type Connection,
  type ConnectionEvents,
  FailureError,
  failureOf,
  type Log,
} from './connection';
import { Listener } from './listener';

export interface ConnectOptions {
  readonly signal?: AbortSignal;
  /** Whether the user may be asked for inputs or to sign in. */
  readonly interactive?: boolean;
}

export interface LinkEvents extends ConnectionEvents {
  /** The server's own, for all of its identities. It must be told of this one's credentials. */
  readonly redactor: Redactor;
  /** Called with a digest of the credential in use, whenever it may have changed. */
  onCredential(digest: string): void;
}

/** Opens a connection as one identity. */
export type Connector = (
  identity: string,
  events: LinkEvents,
  options: ConnectOptions & { readonly signal: AbortSignal },
) => Promise<Connection>;

export type LinkState =
  | { readonly kind: 'disconnected' }
  | { readonly kind: 'connecting' }
  | { readonly kind: 'connected'; readonly connection: Connection; readonly listener: Listener }
  | {
      readonly kind: 'failed';
      readonly failure: Failure;
      /** It had been connected. */ readonly wasLost?: true;
    };

export interface LinkHost {
  readonly journal: Journal;
  readonly connector: Connector;
  readonly log: Log;
  readonly redactor: Redactor;
  onChange(): void;
  onLost(identity: string, failure: Failure): void;
}

/** One identity's connection over time: opening it, listening on it, losing it and closing it. */
export class Link {
  state: LinkState = { kind: 'disconnected' };

  private attempt: { abort: AbortController; opened: Promise<Connection> } | undefined;
  private credential: string | undefined;

  constructor(
    readonly identity: string,
    private readonly host: LinkHost,
  ) {}

  /** Resolves once listening is settled, so that no change between listing and listening is missed. */
  open(options: ConnectOptions): Promise<Connection> {
    if (this.attempt === undefined) {
      const abort = new AbortController();
      const cancel = (): void => void this.close();
      options.signal?.addEventListener('abort', cancel, { once: true });
      const opened = this.connect({ ...options, signal: abort.signal }).finally(() => {
        options.signal?.removeEventListener('abort', cancel);
      });
      this.attempt = { abort, opened };
    }
    return this.attempt.opened;
  }

  async close(): Promise<void> {
    const { attempt, state } = this;
    attempt?.abort.abort();
    this.end({ kind: 'disconnected' });
    if (state.kind === 'connected') await state.connection.close();
    await attempt?.opened.catch(() => undefined);
  }

  /** Drops what was fetched with the old credential, at once, without waiting to learn the new one. */
  dropCredential(): void {
    this.credential = undefined;
    this.host.journal.record({ type: 'credentials', identity: this.identity });
  }

  /** Subscribes to a resource before it is read. */
  async connectionFor({ uri }: Subject): Promise<Connection> {
    if (this.state.kind === 'connecting') await this.attempt?.opened;
    const { state } = this;
    if (state.kind === 'failed') throw new FailureError({ ...state.failure, kind: 'network' });
    if (state.kind !== 'connected') throw new FailureError(CANCELLED);
    if (uri === undefined) return state.connection;
    this.host.redactor.addUri(uri);
    await state.listener.watch(uri);
    return state.connection;
  }

  /** Real and simulated notifications both come through here. */
  notify(method: NotificationMethod, uri: string | undefined, origin: Origin): void {
    const { state, identity } = this;
    const parentUris =
      uri !== undefined && state.kind === 'connected' ? state.listener.parentsOf(uri) : undefined;
    this.host.journal.record({ type: 'notification', identity, method, uri, parentUris }, origin);
  }

  private async connect(options: ConnectOptions & { signal: AbortSignal }): Promise<Connection> {
    const { identity, host } = this;
    const { signal } = options;
    this.enter({ kind: 'connecting' });
    try {
      const connection = await host.connector(identity, this.eventsUntil(signal), options);
      if (signal.aborted) await connection.close();
      signal.throwIfAborted();
      const { transport, protocolVersion, hasHints, marks } = connection;
      host.journal.record({
        type: 'connection',
        identity,
        transport,
        protocolVersion,
        hasHints,
        isAuthenticated: transport !== 'stdio' && isAuthenticated(marks),
      });
      const listener = new Listener(connection, (stream, origin) => {
        if (stream !== undefined) host.journal.record({ type: 'stream', identity, ...stream }, origin);
        host.onChange();
      });
      this.enter({ kind: 'connected', connection, listener });
      const reads = host.journal.cache.entries.select({ method: 'resources/read', identity });
      await listener.start(reads.flatMap(({ subject }) => subject.uri ?? []));
      signal.throwIfAborted();
      if (this.state.kind === 'failed') throw new FailureError(this.state.failure);
      return connection;
    } catch (error) {
      const failure = signal.aborted ? CANCELLED : failureOf(error);
      if (!signal.aborted)
        this.end(failure.kind === 'cancelled' ? { kind: 'disconnected' } : { kind: 'failed', failure });
      throw new FailureError(failure);
    }
  }

  private eventsUntil(closed: AbortSignal): LinkEvents {
    const { identity, host } = this;
    return {
      log: host.log,
      redactor: host.redactor,
      onNotification: (method, uri) => {
        if (!closed.aborted) this.notify(method, uri, 'live');
      },
      onViolation: (detail) => host.journal.record({ type: 'violation', detail }),
      onCredential: (digest) => {
        const changed = this.credential !== undefined && this.credential !== digest;
        this.credential = digest;
        if (changed) host.journal.record({ type: 'credentials', identity });
      },
      onLost: (failure) => {
        if (closed.aborted || this.state.kind !== 'connected') return;
        this.end({ kind: 'failed', failure, wasLost: true });
        host.onLost(identity, failure);
      },
    };
  }

  private end(state: LinkState): void {
    if (this.state.kind === 'connected') this.state.listener.stop();
    this.attempt = undefined;
    this.enter(state);
  }

  private enter(state: LinkState): void {
    this.state = state;
    if (state.kind === 'failed') this.host.log('error', state.failure.message);
    this.host.onChange();
  }
}
