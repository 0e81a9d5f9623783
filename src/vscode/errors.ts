import * as vscode from 'vscode';
import { inputsUsedIn } from '../config/variables';
import { maskUris } from '../credentials/uris';
import { remediesFor } from '../view/remedies';
import { Gesture } from './commands/invocation';
import { withoutLinks } from './safe-text';
import type { Server } from './server';

export function reportError(message: string, server?: Server): void {
  const text = withoutLinks(
    server ? `${server.name}: ${server.redactor.redact(message)}` : maskUris(message),
  );
  const actions = [
    ...(server ? remediesFor(message, server.view) : []),
    ...(server?.definition.added?.isLost ? [{ title: 'Edit Server', command: 'editServer' }] : []),
    ...(/HTTP 40[13]/.test(message) && inputsUsedIn(server?.definition.endpoint).length > 0
      ? [{ title: 'Change Saved Input', command: 'changeInput' }]
      : []),
    ...(server?.sessionIfStarted ? [{ title: 'Show Log', command: 'showLog' }] : []),
  ];
  void vscode.window.showErrorMessage(text, ...actions).then((action) => {
    if (action)
      void vscode.commands.executeCommand(
        `mcpCache.${action.command}`,
        new Gesture({ server: server?.name }),
      );
  });
}
