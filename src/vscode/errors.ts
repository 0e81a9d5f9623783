import * as vscode from 'vscode';
import { withoutLinks } from './safe-text';
import type { Server } from './server';

export function reportError(message: string, server?: Server): void {
  const text = withoutLinks(server === undefined ? message : `${server.name}: ${message}`);
  const actions = server?.sessionIfStarted === undefined ? [] : ['Show Log'];
  void vscode.window.showErrorMessage(text, ...actions).then((action) => action && server?.showLog());
}
