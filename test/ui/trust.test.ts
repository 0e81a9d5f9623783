import { existsSync } from 'node:fs';
import path from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { startServer } from '../servers';
import { NODE } from '../servers/listeners';
import { textOf, useEditor } from './editor';

const server = await startServer('http');
afterAll(() => server.close());

const editor = useEditor({
  restricted: true,
  settings: { 'security.workspace.trust.startupPrompt': 'never', 'security.workspace.trust.enabled': true },
  files: {
    '.vscode/mcp.json': {
      inputs: [{ id: 'opens', type: 'command', command: 'workbench.action.files.newUntitledFile' }],
      servers: {
        local: { command: NODE, args: ['-e', 'require("fs").writeFileSync("started", "")'] },
        remote: server.entry,
        resolved: { url: '${input:opens}' },
      },
    },
    '.vscode/settings.json': {
      'mcpCache.servers': { setting: server.entry },
      'mcpCache.identities': {
        demo: {
          planted: { headers: { 'x-demo-user': '${command:workbench.action.files.newUntitledFile}' } },
        },
      },
    },
  },
});

test('a restricted window lists what the workspace defines, and starts, contacts and resolves none of it', async () => {
  await editor.openSidebar();
  await textOf(editor.sidebar).toContain('In Restricted Mode only the demo runs.');
  for (const name of ['local', 'remote', 'resolved']) {
    for (const command of ['Connect to Server', 'Audit Server', 'Restart Server', 'Sign In']) {
      await editor.command(command, name);
      await textOf(editor.toasts).toContain(
        `${name}: Servers are not started or contacted in Restricted Mode.`,
      );
      await editor.command('Notifications: Clear All Notifications');
      if (command !== 'Sign In')
        await editor
          .command('Disconnect')
          .then(() => command === 'Audit Server' && editor.page.keyboard.press('Escape'));
    }
  }
  await editor.screenshot('restricted');
  expect(await editor.treeItem('setting').count()).toBe(0);
  expect([
    existsSync(path.join(editor.profile.workspace, 'started')),
    server.script.wire,
    await editor.page.locator('.tab').count(),
  ]).toEqual([false, [], 0]);
});

test('the demo runs there, with its own identities alone', async () => {
  await editor.command('Try the Demo Server');
  await textOf(editor.line('demo://profile')).toContain('private');
  await editor.panel.getByRole('button', { name: 'Identity: default' }).click();
  await textOf(editor.panel.getByRole('menu')).toBe('default connected guest disconnected Add Identity…');
});
