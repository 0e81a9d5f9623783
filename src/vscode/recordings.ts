import { type FSWatcher, watch } from 'node:fs';
import path from 'node:path';
import type * as vscode from 'vscode';
import type { ConfigContents, ServerDefinition } from '../config/definition';
import { createTapFolder, runningTaps, TAP_FOLDER } from '../tap/announcements';

/** The recordings that are open and the taps that run, each listed like a server. */
export class Recordings implements vscode.Disposable {
  private readonly byFile = new Map<string, ServerDefinition>();
  private readonly watcher: FSWatcher | undefined;

  constructor(onChange: () => void) {
    try {
      // A folder that does not exist yet cannot be watched, and the first tap would go unseen.
      createTapFolder();
      this.watcher = watch(TAP_FOLDER, (_event, name) => name?.endsWith('.json') && onChange()).on(
        'error',
        () => undefined,
      );
    } catch {
      // Where the home folder cannot be written, no tap can announce itself either.
    }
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
    this.watcher?.close();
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
