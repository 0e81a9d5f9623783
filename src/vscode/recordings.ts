import path from 'node:path';
import * as vscode from 'vscode';
import type { ConfigContents, ServerDefinition } from '../config/definition';
import { runningTaps, TAP_FOLDER } from '../tap/announcements';
import { watchPattern } from './discovery';

/** The recordings that are open and the taps that run, each listed like a server. */
export class Recordings implements vscode.Disposable {
  private readonly byFile = new Map<string, ServerDefinition>();
  private readonly watcher: vscode.Disposable;

  constructor(onChange: () => void) {
    this.watcher = watchPattern(new vscode.RelativePattern(vscode.Uri.file(TAP_FOLDER), '*.json'), onChange);
  }

  /** A tap that has ended stays, as a recording, until another takes its name or the user closes it. */
  async config(): Promise<ConfigContents> {
    const taps = await runningTaps();
    for (const { name, file, socket, transport } of taps) {
      if (this.byFile.get(file)?.recording?.socket === socket) continue;
      const definition = define(`${name} (tap)`, 'tap', { file, socket }, transport);
      for (const [other, { name: otherName }] of this.byFile) {
        if (otherName === definition.name && taps.every((tap) => tap.file !== other)) this.close(other);
      }
      this.byFile.set(file, definition);
    }
    return { servers: [...this.byFile.values()], problems: [] };
  }

  /** Opening a file again reads it again. */
  open(file: string): ServerDefinition {
    const definition = define(path.basename(file), 'recording', { file }, 'stdio');
    this.byFile.set(file, definition);
    return definition;
  }

  close(file: string): void {
    this.byFile.delete(file);
  }

  dispose(): void {
    this.watcher.dispose();
  }
}

function define(
  name: string,
  label: string,
  recording: NonNullable<ServerDefinition['recording']>,
  transport: 'stdio' | 'http',
): ServerDefinition {
  const { file } = recording;
  const endpoint =
    transport === 'stdio'
      ? { transport, command: file, args: [], env: {} }
      : { transport, url: file, headers: {} };
  return { name, source: { id: file, label }, endpoint, inputs: [], watch: [], recording };
}
