import type * as vscode from 'vscode';
import { AddedServers } from './config/storage/added-servers';
import { ServerSecrets } from './config/storage/server-secrets';
import { COMMANDS } from './vscode/commands';
import { registerCommands } from './vscode/commands/register';
import { Demo } from './vscode/demo';
import { DemoProcess } from './vscode/demo-process';
import { restartOnEdits } from './vscode/dev-watch';
import { createDiagnostics } from './vscode/diagnostics';
import { workspaceId } from './vscode/discovery';
import { Documents } from './vscode/documents';
import { Identities } from './vscode/identities';
import { InspectorPanel } from './vscode/panel/panel';
import { Recordings } from './vscode/recordings';
import { Registry } from './vscode/registry';
import { watchSettings } from './vscode/settings';
import { createStatusBar } from './vscode/status-bar';
import { TapProvider } from './vscode/tap-provider';
import { CacheTree } from './vscode/tree/tree';

let running: Registry | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const services = {
    context,
    secrets: new ServerSecrets(context.secrets, context.globalState, workspaceId()),
    added: new AddedServers(context.secrets, context.globalState, workspaceId()),
    identities: new Identities(context.globalState, context.workspaceState),
    demoProcess: new DemoProcess(context.asAbsolutePath('dist/demo.js')),
  };
  const demo = new Demo(context);
  const recordings = new Recordings(() => void registry.reload());
  const taps = new TapProvider(services);
  const registry: Registry = (running = new Registry(services, async () => [
    demo.config,
    await recordings.config(),
  ]));
  await registry.reload();

  const documents = new Documents();
  const panel = new InspectorPanel(
    context.extensionUri,
    registry,
    documents,
    (server, id) => void tree.select(server, id),
  );
  const tree: CacheTree = new CacheTree(registry, (server, id) => panel.follow(server, { id }));
  const workbench = { ...services, registry, panel, documents, demo, recordings, taps };

  context.subscriptions.push(
    watchSettings(() => registry.servers.forEach((server) => server.takeUpSettings())),
    createDiagnostics(registry),
    restartOnEdits(registry),
    demo,
    recordings,
    taps,
    documents,
    panel,
    tree,
    createStatusBar(registry),
    panel.onDidWatch((server) => demo.onWatch(server)),
    ...registerCommands(COMMANDS, workbench),
  );
}

export async function deactivate(): Promise<void> {
  await running?.dispose();
}
