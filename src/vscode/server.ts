import * as vscode from 'vscode';
import type { Failure } from '../cache/failure';
import { DEFAULT_IDENTITY, slotId, type Subject } from '../cache/keys';
import type { LogLevel } from '../client/connection';
import { type CallOptions, Session } from '../client/session';
import { describeEndpoint, fingerprint, serverRow } from '../config/catalog';
import type { ServerDefinition } from '../config/definition';
import type { ServerView } from '../view/protocol';
import { statusOf } from '../view/status';
import { visible } from '../view/text';
import { createConnector, type Services } from './connector';
import { refetchOnNotification } from './settings';

export interface ServerEvents {
  /** With no ids, only the server's own state changed. */
  onChange(server: Server, slotIds: readonly string[]): void;
  onLost(server: Server, failure: Failure): void;
}

/** A configured server in this window. Its session and its log come into being when first used. */
export class Server {
  private started: Session | undefined;
  private channel: vscode.LogOutputChannel | undefined;
  private chosenIdentity = DEFAULT_IDENTITY;

  constructor(
    public definition: ServerDefinition,
    private readonly services: Services,
    private readonly events: ServerEvents,
  ) {}

  get name(): string {
    return this.definition.name;
  }

  get sessionIfStarted(): Session | undefined {
    return this.started;
  }

  get session(): Session {
    return (this.started ??= this.createSession());
  }

  get identities(): string[] {
    return this.services.identities.namesFor(this.definition);
  }

  /** Whom commands from the tree, the panel and the palette act as. */
  get identity(): string {
    return this.identities.includes(this.chosenIdentity) ? this.chosenIdentity : DEFAULT_IDENTITY;
  }

  set identity(identity: string) {
    this.chosenIdentity = identity;
    this.events.onChange(this, []);
  }

  get view(): ServerView {
    const { name, definition, identity } = this;
    const endpoint = definition.builtIn?.description ?? describeEndpoint(serverRow(definition));
    return {
      ...statusOf(this.started, this.identities),
      name,
      endpoint,
      identity,
      note: definition.builtIn?.note,
    };
  }

  /** The cache belongs to the definition, so a different definition starts empty and disconnected. */
  redefine(definition: ServerDefinition): void {
    const isDifferent = fingerprint(definition) !== fingerprint(this.definition);
    this.definition = definition;
    if (!isDifferent || this.started === undefined) return;
    this.log('info', 'The definition changed. Connect again to use it.');
    void this.started.disconnect();
    this.started.clear('The definition changed.', definition.endpoint.transport !== 'stdio');
  }

  async restart(options: CallOptions): Promise<void> {
    const { session } = this;
    const identities = session.activeIdentities;
    await session.disconnect();
    for (const identity of identities.length > 0 ? identities : [this.identity])
      await session.connect(identity, options);
  }

  rowIdOf(identity: string, subject: Subject, page = 1): string {
    return slotId(this.session.journal.cache.slotFor({ identity, subject, page }));
  }

  showLog(): void {
    this.output.show();
  }

  async dispose(): Promise<void> {
    await this.started?.disconnect();
    this.channel?.dispose();
  }

  private get output(): vscode.LogOutputChannel {
    return (this.channel ??= vscode.window.createOutputChannel(`MCP Cache: ${visible(this.name, 80)}`, {
      log: true,
    }));
  }

  private log(level: LogLevel, message: string): void {
    this.output[level](visible(message.replaceAll('\t', '  '), Infinity));
  }

  private createSession(): Session {
    const session = new Session({
      name: this.name,
      sharesPublic: this.definition.endpoint.transport !== 'stdio',
      connector: createConnector(() => this.definition, this.services),
      log: (level, message) => this.log(level, message),
      refetchOnNotification,
      onChange: () => this.events.onChange(this, []),
      onLost: (_identity, failure) => this.events.onLost(this, failure),
    });
    session.journal.subscribe((_event, _effect, slotIds) => this.events.onChange(this, slotIds));
    return session;
  }
}
