import * as vscode from 'vscode';
import { parseAddress, suggestName } from '../../config/address';
import { settingSource } from '../discovery';
import { askText, required } from '../prompts';
import { SECTION, settingToEdit } from '../settings';
import { Gesture } from './invocation';
import type { Command } from './register';

/** Adds to our own setting, and never to a file that other programs read. */
export const addServer: Command = async (invocation, { registry, inputs }) => {
  const address = await invocation.arg('address', () =>
    askText("The server's URL, or the command line that starts it", {
      placeHolder: 'http://localhost:3000/mcp   or   node dist/server.js',
      validateInput: required,
    }),
  );
  const problemWith = (name: string): string | undefined =>
    registry.find(name.trim()) ? `There is already a server named "${name}".` : required(name);
  const typedName = await invocation.arg('name', () =>
    askText('A name for the server', { value: suggestName(address), validateInput: problemWith }),
  );
  const problem = problemWith(typedName);
  if (problem !== undefined) throw new Error(problem);

  const name = typedName.trim();
  const { entry, secrets } = parseAddress(address, name);
  const { target, value: existing } = settingToEdit('servers');
  for (const [id, value] of secrets) await inputs.save(settingSource(target), id, value);
  await vscode.workspace.getConfiguration(SECTION).update('servers', { ...existing, [name]: entry }, target);
  await registry.reload();

  if (!invocation.interactive) return;
  await vscode.commands.executeCommand('mcpCache.openInspector', { server: name });
  await vscode.commands.executeCommand('mcpCache.connect', new Gesture({ server: name }));
};
