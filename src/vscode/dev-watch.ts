import path from 'node:path';
import * as vscode from 'vscode';
import { failureOf } from '../client/connection';
import { watchPattern } from './discovery';
import { reportError } from './errors';
import type { Registry } from './registry';
import type { Server } from './server';

/** A build writes many files, and one restart after the last is enough. */
const SETTLE_MS = 400;

/** Restarts a server when one of its `dev.watch` files changes, for as long as the user has it connected. */
export function restartOnEdits(registry: Registry): vscode.Disposable {
  const watching = new Map<Server, { globs: string; watcher: vscode.Disposable }>();
  const sync = (server: Server): void => {
    const { watch } = server.definition;
    const isWanted = watch.length > 0 && server.isActive && registry.servers.includes(server);
    const globs = isWanted ? JSON.stringify(watch) : undefined;
    if (watching.get(server)?.globs === globs) return;
    watching.get(server)?.watcher.dispose();
    if (globs === undefined) watching.delete(server);
    else watching.set(server, { globs, watcher: watchFiles(server) });
  };
  return vscode.Disposable.from(
    registry.onDidChange(({ server }) => sync(server)),
    registry.onDidReload(() => new Set([...watching.keys(), ...registry.servers]).forEach(sync)),
    new vscode.Disposable(() => watching.forEach(({ watcher }) => void watcher.dispose())),
  );
}

function watchFiles(server: Server): vscode.Disposable {
  const {
    watch,
    source: { folder = '' },
  } = server.definition;
  let timer: NodeJS.Timeout | undefined;
  const restart = (): void => {
    server.session
      .settled()
      .then(
        async () =>
          server.session.activeIdentities.length > 0 && server.restart({}, 'Restarted after a file changed.'),
      )
      .catch((error: unknown) => {
        const { kind, message } = failureOf(error);
        if (kind !== 'cancelled') reportError(message, server);
      });
  };
  const watchers = watch.map((glob) => {
    const absolute = path.resolve(folder, glob.replaceAll('${workspaceFolder}', folder));
    const base = path.dirname(`${absolute.split(/[*?[{]/)[0]}_`);
    const pattern = new vscode.RelativePattern(
      vscode.Uri.file(base),
      path.relative(base, absolute).replaceAll(path.sep, '/'),
    );
    return watchPattern(pattern, () => {
      clearTimeout(timer);
      timer = setTimeout(restart, SETTLE_MS);
    });
  });
  return vscode.Disposable.from(...watchers, new vscode.Disposable(() => clearTimeout(timer)));
}
