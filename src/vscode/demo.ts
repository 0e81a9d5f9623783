import * as vscode from 'vscode';
import { DEFAULT_IDENTITY, type Subject } from '../cache/keys';
import type { CallOptions } from '../client/session';
import type { ConfigContents, ServerDefinition } from '../config/definition';
import { DEMO_URIS, DEMO_USER_HEADER } from '../demo/uris';
import type { InspectorPanel } from './panel/panel';
import type { Registry } from './registry';
import type { Server } from './server';

const SHOWN_KEY = 'demoShown';
const ACCESS_EVERY_MS = 2_000;
const FORECAST: Subject = { method: 'resources/read', uri: DEMO_URIS.forecast };

/** The servers that ship with the extension. They join the list once the user has asked for them. */
export class Demo implements vscode.Disposable {
  private readonly main: ServerDefinition;
  private traffic: NodeJS.Timeout | undefined;

  constructor(private readonly context: vscode.ExtensionContext) {
    this.main = {
      name: 'demo',
      source: { id: 'the demo', label: 'built in', folder: context.extensionPath },
      endpoint: { transport: 'http', url: 'http://127.0.0.1:${demoPort}/mcp', headers: {} },
      inputs: [],
      watch: [],
      builtIn: {
        description: 'A weather service that ships with the extension',
        note: `While this panel is open, it reads ${DEMO_URIS.forecast} every 2 s, as a host would.`,
        identities: { guest: { headers: { [DEMO_USER_HEADER]: 'guest' } } },
      },
    };
  }

  get config(): ConfigContents {
    return { servers: this.context.workspaceState.get(SHOWN_KEY) === true ? [this.main] : [], problems: [] };
  }

  async start(registry: Registry, panel: InspectorPanel, options: CallOptions): Promise<void> {
    await this.context.workspaceState.update(SHOWN_KEY, true);
    await registry.reload();
    const server = registry.servers.find((candidate) => this.isMain(candidate));
    if (server === undefined) return;
    const { session } = server;
    panel.open(server);
    await session.connect(DEFAULT_IDENTITY, options);
    for (const uri of [DEMO_URIS.forecast, DEMO_URIS.profile, DEMO_URIS.guide]) {
      await session.access(
        { identity: DEFAULT_IDENTITY, subject: { method: 'resources/read', uri } },
        options,
      );
    }
    panel.follow(server, server.rowIdOf(DEFAULT_IDENTITY, { method: 'tools/list' }, 2));
  }

  /** Plays a host while the demo is on screen, because a cache that nobody uses shows little. */
  onWatch(server: Server | undefined): void {
    clearInterval(this.traffic);
    if (server === undefined || !this.isMain(server)) return;
    this.traffic = setInterval(() => {
      if (server.sessionIfStarted?.links.get(DEFAULT_IDENTITY)?.state.kind !== 'connected') return;
      // A failure shows in the entry's history.
      server.session.access({ identity: DEFAULT_IDENTITY, subject: FORECAST }).catch(() => undefined);
    }, ACCESS_EVERY_MS);
  }

  dispose(): void {
    clearInterval(this.traffic);
  }

  private isMain({ definition }: Server): boolean {
    return definition.endpoint === this.main.endpoint;
  }
}
