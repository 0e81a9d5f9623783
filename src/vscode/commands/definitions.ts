import * as vscode from 'vscode';
import type { ConfigSource, InputDefinition } from '../../config/definition';
import { implicitInputs } from '../../config/parse';
import { flash, pick } from '../prompts';
import type { Server } from '../server';
import { SECTION } from '../settings';
import type { Commands, Workbench } from './register';

export const definitionCommands: Commands = {
  async goToDefinition(invocation) {
    const { definition } = await invocation.server('any');
    if (definition.builtIn) throw new Error('This server ships with the extension, and has no config file.');
    await openSource(definition.source, definition.line);
  },

  async findOtherApps(_invocation, { registry }) {
    const before = registry.servers.length;
    await vscode.workspace
      .getConfiguration(SECTION)
      .update('readOtherApps', true, vscode.ConfigurationTarget.Global);
    await registry.reload();
    flash(`Servers found in other apps: ${registry.servers.length - before}`);
  },

  async changeInput(invocation, workbench) {
    const server = await invocation.server('any');
    const inputs = inputsOf(server, workbench);
    if (inputs.length === 0) throw new Error(`"${server.name}" uses no \${input:…}.`);
    const id = await invocation.arg('input', () =>
      pick(
        'Change which input?',
        inputs.map(({ id: value, description }) => ({ label: value, description, value })),
      ),
    );
    const input = inputs.find((candidate) => candidate.id === id);
    if (input === undefined) throw new Error(`"${server.name}" uses no input "${id}".`);
    const value = await invocation.arg('value', () => workbench.inputs.ask(input));
    await workbench.inputs.save(server.definition.source, id, value);
    const { session } = server;
    const wasActive = session.activeIdentities;
    await Promise.all([...session.links.keys()].map((identity) => session.forget(identity)));
    for (const identity of wasActive)
      await invocation.work(`Connecting to ${server.name}`, (options) => session.connect(identity, options));
  },

  async clearInputs(invocation, workbench) {
    const server = await invocation.server('any');
    for (const { id } of inputsOf(server, workbench))
      await workbench.inputs.forget(server.definition.source, id);
    await Promise.all([...server.session.links.keys()].map((identity) => server.session.forget(identity)));
    flash(`${server.name} will ask for its inputs at the next connection.`);
  },
};

async function openSource({ file, id }: ConfigSource, line = 1): Promise<void> {
  if (file !== undefined) {
    await vscode.window.showTextDocument(vscode.Uri.file(file), {
      selection: new vscode.Range(line - 1, 0, line - 1, 0),
    });
  } else if (id.startsWith(SECTION))
    await vscode.commands.executeCommand('workbench.action.openSettings', `${SECTION}.servers`);
  else await vscode.commands.executeCommand('workbench.mcp.openUserMcpJson');
}

/** Those of the definition and of its identities in the settings. An added identity's token is not among them. */
function inputsOf({ definition, identities: names }: Server, { identities }: Workbench): InputDefinition[] {
  const overlays = names
    .filter((name) => !(name in identities.added(definition)))
    .map((name) => identities.overlayFor(definition, name));
  const used = implicitInputs([definition.endpoint, overlays]).map(
    (input) => definition.inputs.find(({ id }) => id === input.id) ?? input,
  );
  return [
    ...new Map(used.filter(({ type }) => type !== 'command').map((input) => [input.id, input])).values(),
  ];
}
