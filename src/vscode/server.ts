import * as vscode from 'vscode';
import type { Failure } from '../cache/failure';
import type { JsonObject } from '../cache/json';
import { DEFAULT_IDENTITY, slotId, type Subject } from '../cache/keys';
import { type Difference, restartAndCompare } from '../client/compare';
import type { LogLevel } from '../client/connection';
import type { CallOptions, Session } from '../client/session';
import { describeEndpoint, fingerprint, serverRow } from '../config/catalog';
import type { ServerDefinition } from '../config/definition';
import { Redactor } from '../credentials/redactor';
import { type Outcome, restartOutcome } from '../view/outcomes';
import type { ServerView } from '../view/protocol';
import { statusOf } from '../view/status';
import { visible } from '../view/text';
import { createConnector, type Services } from './connector';
import type { Findings } from './findings';
import { Inspection } from './inspection';
import { disabledRules, refetchOnNotification } from './settings';

export interface ServerEvents {
  /** With no ids, only the server's own state changed. */
  onChange(server: Server, slotIds: readonly string[]): void;
  onLost(server: Server, failure: Failure): void;
}

/** A configured server in this window. Its session and its log come into being when first used. */
export class Server {
  /** Knows the credentials of all of its identities, an audit's and a sign-in's too. */
  readonly redactor = new Redactor();
  toolResult: JsonObject | undefined;

  private started: Inspection | undefined;
  private channel: vscode.LogOutputChannel | undefined;
  /** What each identity was when it connected. */
  private readonly identityVersions = new Map<string, string>();
  private outcome: Outcome | undefined;
  private restarts = 0;

  constructor(
    public definition: ServerDefinition,
    private readonly services: Services,
    private readonly events: ServerEvents,
  ) {}

  get name(): string {
    return this.definition.name;
  }

  get inspectionIfStarted(): Inspection | undefined {
    return this.started;
  }

  get inspection(): Inspection {
    return (this.started ??= this.start());
  }

  get sessionIfStarted(): Session | undefined {
    return this.started?.session;
  }

  get session(): Session {
    return this.inspection.session;
  }

  /** The user has connected, and has not disconnected since. */
  get isActive(): boolean {
    return this.restarts > 0 || (this.started?.session.activeIdentities.length ?? 0) > 0;
  }

  get findingsIfStarted(): Findings | undefined {
    return this.started?.findings;
  }

  get findings(): Findings {
    return this.inspection.findings;
  }

  get identities(): string[] {
    return this.services.identities.namesFor(this.definition);
  }

  /** Whom commands from the tree, the panel and the palette act as. */
  get identity(): string {
    return this.services.identities.chosen(this.definition);
  }

  async actAs(identity: string): Promise<void> {
    await this.services.identities.choose(this.definition, identity);
    this.events.onChange(this, []);
  }

  get view(): ServerView {
    const { name, definition, identity } = this;
    const maySignIn = this.isRemote && this.services.identities.maySignIn(definition, identity);
    const endpoint = definition.builtIn?.description ?? describeEndpoint(serverRow(definition));
    return {
      ...statusOf(this.sessionIfStarted, this.identities),
      name,
      endpoint,
      identity,
      note: definition.builtIn?.note,
      maySignIn,
      mayEnterToken: this.mayEnterToken(identity),
      outcome: this.outcome,
      findingsVersion: 0,
      hasAudit: false,
      ...this.started?.view,
      disabledRules: disabledRules(name),
    };
  }

  labelOf(identity: string): string {
    return identity === DEFAULT_IDENTITY ? this.name : `${this.name} (as ${identity})`;
  }

  /** An identity from the settings has its token there, and one that signs in needs none. */
  mayEnterToken(identity: string): boolean {
    const added = this.services.identities.added(this.definition)[identity];
    return this.isRemote && (identity === DEFAULT_IDENTITY || (added !== undefined && !added.oauth));
  }

  /** The cache belongs to the definition, so a different definition starts empty and disconnected. */
  redefine(definition: ServerDefinition): void {
    const isDifferent = fingerprint(definition) !== fingerprint(this.definition);
    this.definition = definition;
    if (!isDifferent || this.started === undefined) return;
    this.log('info', 'The definition changed. Connect again to use it.');
    void this.session.disconnect();
    this.findings.reset();
    this.session.clear('The definition changed.', definition.endpoint.transport !== 'stdio');
  }

  takeUpSettings(): void {
    this.syncIdentities();
    this.started?.findings.judge(true);
  }

  /** An identity that was edited or removed must not go on with its old connection and entries. */
  syncIdentities(): void {
    for (const [identity, version] of this.identityVersions) {
      if (version === this.services.identities.versionOf(this.definition, identity)) continue;
      this.identityVersions.delete(identity);
      void (this.identities.includes(identity)
        ? this.session.renewCredential(identity)
        : this.session.forget(identity));
    }
    this.events.onChange(this, []);
  }

  async restart(options: CallOptions, trigger = 'Restarted.'): Promise<Difference[]> {
    const { session } = this;
    const hadEntries = session.journal.history.slots.size > 0;
    const working = session.activeIdentities.toSorted(
      (a, b) => Number(this.hasFailed(a)) - Number(this.hasFailed(b)),
    );
    this.restarts += 1;
    try {
      const differences = await restartAndCompare(
        session,
        working.length > 0 ? working : [this.identity],
        options,
      );
      this.showOutcome(hadEntries ? restartOutcome(trigger, differences) : undefined);
      return differences;
    } finally {
      this.restarts -= 1;
      this.events.onChange(this, []);
    }
  }

  showOutcome(outcome: Outcome | undefined, toolResult?: JsonObject): void {
    this.outcome = outcome;
    this.toolResult = toolResult;
    this.events.onChange(this, []);
  }

  rowIdOf(identity: string, subject: Subject, page = 1): string {
    return slotId(this.session.journal.cache.slotFor({ identity, subject, page }));
  }

  showLog(): void {
    this.output.show();
  }

  async dispose(): Promise<void> {
    await this.started?.dispose();
    this.channel?.dispose();
  }

  private get isRemote(): boolean {
    const { endpoint, builtIn, recording } = this.definition;
    return endpoint.transport !== 'stdio' && !builtIn && !recording;
  }

  private get output(): vscode.LogOutputChannel {
    return (this.channel ??= vscode.window.createOutputChannel(`MCP Cache: ${visible(this.name, 80)}`, {
      log: true,
    }));
  }

  log(level: LogLevel, message: string): void {
    this.output[level](visible(this.redactor.redact(message).replaceAll('\t', '  '), Infinity));
  }

  private hasFailed(identity: string): boolean {
    return this.session.link(identity).state.kind === 'failed';
  }

  private start(): Inspection {
    const connect = createConnector(() => this.definition, this.services);
    const inspection = new Inspection(this.definition, {
      name: this.name,
      sharesPublic: this.definition.endpoint.transport !== 'stdio',
      connector: (identity, ...rest) => {
        this.identityVersions.set(identity, this.services.identities.versionOf(this.definition, identity));
        if ([...this.session.links.values()].every(({ state }) => state.kind !== 'connected'))
          this.findings.reset();
        return connect(identity, ...rest);
      },
      log: (level, message) => this.log(level, message),
      redactor: this.redactor,
      refetchOnNotification,
      onChange: () => this.events.onChange(this, []),
      onLost: (_identity, failure) => this.events.onLost(this, failure),
    });
    inspection.session.journal.subscribe((_event, _effect, slotIds) => this.events.onChange(this, slotIds));
    return inspection;
  }
}
