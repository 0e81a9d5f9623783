import * as vscode from 'vscode';
import { staleSince } from '../cache/entry';
import { count } from '../view/text';
import { Batcher } from './batcher';
import type { Registry } from './registry';

const REDRAW_MS = 250;
const LONGEST_WAIT_MS = 3_600_000;

/** Totals for the connected servers. It wakes only for an event, or when the next entry expires. */
export function createStatusBar(registry: Registry): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('mcpCache.status', vscode.StatusBarAlignment.Right);
  item.name = 'MCP Cache';
  item.command = 'mcpCache.openInspector';
  let expiry: NodeJS.Timeout | undefined;

  const redraw = (): void => {
    clearTimeout(expiry);
    const sessions = registry.servers.flatMap(({ sessionIfStarted: session }) =>
      session?.activeIdentities.length ? session : [],
    );
    if (sessions.length === 0) return item.hide();
    const timesLeft = sessions.flatMap(({ journal }) => {
      const now = journal.now();
      return journal.cache.entries.all().map((entry) => staleSince(entry) - now);
    });
    const fresh = timesLeft.filter((ms) => ms > 0);
    const summary = `${fresh.length} fresh, ${timesLeft.length - fresh.length} stale`;
    item.text = `$(database) ${summary}`;
    item.tooltip = `MCP Cache: ${summary}, on ${count(sessions.length, 'server')}. Click to open the inspector.`;
    item.show();
    const wait = fresh.reduce((soonest, ms) => Math.min(soonest, ms), LONGEST_WAIT_MS);
    if (fresh.length > 0) expiry = setTimeout(redraw, Math.max(wait, REDRAW_MS));
  };

  const batcher = new Batcher(REDRAW_MS, redraw);
  return vscode.Disposable.from(
    item,
    registry.onDidChange(({ server }) => batcher.add(server)),
    registry.onDidReload(redraw),
    new vscode.Disposable(() => {
      batcher.clear();
      clearTimeout(expiry);
    }),
  );
}
