import { homedir } from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import type { ConfigSource, InputDefinition } from '../config/definition';
import type { VariableContext } from '../config/variables';
import { askText, pick } from './prompts';

/** Answers to `${input:…}`. VS Code keeps its own to itself, so we ask again and keep ours in SecretStorage. */
export class SavedInputs {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  async save(source: ConfigSource, id: string, value: string): Promise<void> {
    await this.secrets.store(keyOf(source, id), value);
  }

  async forget(source: ConfigSource, id: string): Promise<void> {
    await this.secrets.delete(keyOf(source, id));
  }

  ask({
    id,
    type,
    description = `Value of ${id}`,
    options = [],
    ...input
  }: InputDefinition): Promise<string> {
    if (type === 'promptString')
      return askText(description, { value: input.default, password: input.password });
    const choices = options.map((option) =>
      typeof option === 'string' ? { label: option, value: option } : option,
    );
    return pick(
      description,
      choices.toSorted((a, b) => Number(b.value === input.default) - Number(a.value === input.default)),
    );
  }

  async resolve(source: ConfigSource, input: InputDefinition, interactive: boolean): Promise<string> {
    const saved = await this.secrets.get(keyOf(source, input.id));
    if (saved !== undefined) return saved;
    if (input.type === 'command') return runCommand(input.command ?? '', input.args);
    if (!interactive) {
      if (input.default !== undefined) return input.default;
      throw new Error(`\${input:${input.id}} has no saved value. Run Change Saved Input to enter it.`);
    }
    const answer = await this.ask(input);
    await this.save(source, input.id, answer);
    return answer;
  }
}

export function variableContext(
  source: ConfigSource,
  inputs: SavedInputs,
  interactive: boolean,
): VariableContext {
  return {
    env: process.env,
    home: homedir(),
    input: (input) => inputs.resolve(source, input, interactive),
    editorVariable: async (name, argument) =>
      name === 'command' && argument !== undefined
        ? runCommand(argument)
        : editorVariable(name, argument, source),
  };
}

function keyOf(source: ConfigSource, id: string): string {
  return JSON.stringify(['input', source.id, id]);
}

async function runCommand(command: string, args?: unknown): Promise<string> {
  const value = await vscode.commands.executeCommand(command, args);
  if (typeof value !== 'string')
    throw new Error(`The command "${command}" did not give a string for a variable.`);
  return value;
}

function editorVariable(
  name: string,
  argument: string | undefined,
  { folder }: ConfigSource,
): string | undefined {
  if (argument === undefined)
    return name === 'execPath' ? process.execPath : activeFileVariables(folder).get(name);
  if (name === 'config') {
    const value = vscode.workspace
      .getConfiguration(undefined, folder === undefined ? null : vscode.Uri.file(folder))
      .get(argument);
    return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean'
      ? String(value)
      : undefined;
  }
  const named = vscode.workspace.workspaceFolders?.find((candidate) => candidate.name === argument)?.uri
    .fsPath;
  if (name === 'workspaceFolderBasename') return named && path.basename(named);
  return name === 'workspaceFolder' ? named : undefined;
}

function activeFileVariables(folder = ''): Map<string, string | undefined> {
  const editor = vscode.window.activeTextEditor;
  if (editor === undefined) return new Map();
  const { document, selection } = editor;
  const file = document.uri.fsPath;
  const { dir, base, ext, name } = path.parse(file);
  return new Map(
    Object.entries({
      file,
      fileBasename: base,
      fileBasenameNoExtension: name,
      fileExtname: ext,
      fileDirname: dir,
      fileDirnameBasename: path.basename(dir),
      fileWorkspaceFolder: vscode.workspace.getWorkspaceFolder(document.uri)?.uri.fsPath,
      relativeFile: path.relative(folder, file),
      relativeFileDirname: path.relative(folder, dir) || '.',
      lineNumber: String(selection.active.line + 1),
      columnNumber: String(selection.active.character + 1),
      selectedText: document.getText(selection),
    }),
  );
}
