import * as vscode from 'vscode';
import { inputsUsedIn } from '../config/variables';
import { Gesture } from './commands/invocation';
import { withoutLinks } from './safe-text';
import type { Server } from './server';

export function reportError(message: string, server?: Server): void {
  const text = withoutLinks(server === undefined ? message : `${server.name}: ${message}`);
  const actions = [
    ...(server?.view.maySignIn && message.includes('HTTP 401')
      ? [{ title: 'Sign In', command: 'signIn' }]
      : []),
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
