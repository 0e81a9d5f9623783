import type * as vscode from 'vscode';
import { auditCommands } from './vscode/commands/audit';
import { cacheCommands } from './vscode/commands/cache';
import { definitionCommands } from './vscode/commands/definitions';
import { identityCommands } from './vscode/commands/identities';
import { registerCommands } from './vscode/commands/register';
import { serverCommands } from './vscode/commands/servers';
import { simulationCommands } from './vscode/commands/simulate';
import { toolCommands } from './vscode/commands/tools';
import { Demo } from './vscode/demo';
import { DemoProcess } from './vscode/demo-process';
import { restartOnEdits } from './vscode/dev-watch';
import { createDiagnostics } from './vscode/diagnostics';
import { Documents } from './vscode/documents';
import { Identities } from './vscode/identities';
import { InspectorPanel } from './vscode/panel/panel';
import { Registry } from './vscode/registry';
import { watchSettings } from './vscode/settings';
import { createStatusBar } from './vscode/status-bar';
import { CacheTree } from './vscode/tree/tree';
import { SavedInputs } from './vscode/variables';

let running: Registry | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const services = {
    context,
    inputs: new SavedInputs(context.secrets),
    identities: new Identities(context.globalState),
    demoProcess: new DemoProcess(context.asAbsolutePath('dist/demo.js')),
  };
  const demo = new Demo(context);
  const registry = (running = new Registry(services, () => demo.config));
  await registry.reload();

  const documents = new Documents();
  const panel = new InspectorPanel(
    context.extensionUri,
    registry,
    documents,
    (server, id) => void tree.select(server, id),
  );
  const tree: CacheTree = new CacheTree(registry, (server, id) => panel.follow(server, { id }));
  const workbench = { ...services, registry, panel, documents, demo };

  context.subscriptions.push(
    watchSettings(() => registry.servers.forEach((server) => server.takeUpSettings())),
    createDiagnostics(registry),
    restartOnEdits(registry),
    demo,
    documents,
    panel,
    tree,
    createStatusBar(registry),
    panel.onDidWatch((server) => demo.onWatch(server)),
    ...registerCommands(
      {
        ...serverCommands,
        ...cacheCommands,
        ...simulationCommands,
        ...identityCommands,
        ...toolCommands,
        ...auditCommands,
        ...definitionCommands,
      },
      workbench,
    ),
  );
}

export async function deactivate(): Promise<void> {
  await running?.dispose();
}
