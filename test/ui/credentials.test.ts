import { afterAll, beforeAll, expect, test } from 'vitest';
import { startServer } from '../servers';
import { startOAuthServer } from '../servers/oauth';
import { everythingIn } from '../servers/planting';
import { PRIVATE, tool } from '../servers/script';
import { textOf, useEditor } from './editor';

const [first, second, guarded] = await Promise.all([
  startServer('http'),
  startServer('http'),
  startOAuthServer(),
]);
afterAll(() => Promise.all([first.close(), second.close(), guarded.close()]));
first.script.refuse = (user) => (user ? undefined : 401);
guarded.script.handlers['tools/list'] = () => ({ tools: [tool('mine')], ...PRIVATE });

const editor = useEditor({
  password: 'for-this-test',
  files: { '.vscode/mcp.json': { servers: { guarded: guarded.entry } } },
});
// A tab that stays open in front slows the editor's own.
beforeAll(() => {
  editor.page.context().on('page', (tab) =>
    tab
      .getByText('You can close this page')
      .waitFor()
      .then(
        () => tab.close(),
        () => undefined,
      ),
  );
});
const notices = () => editor.panel.getByRole('status');
const dialog = () => editor.page.locator('.monaco-dialog-box');
const lastUser = ({ script }) => expect.poll(() => script.requests.at(-1)?.user);
const clearToasts = () => editor.command('Notifications: Clear All Notifications');

async function addSignedIn(name: string) {
  // The last sign-in's tab moves the focus as it closes, and that would close the menu.
  await expect.poll(() => editor.page.context().pages().length).toBe(1);
  await editor.menu(/^Identity: /, 'Add Identity…');
  await editor.type('A name for the identity', name);
  await editor.pick('OAuth');
}

test('an added server that answers 401 offers to take a token', async () => {
  await editor.openSidebar();
  await editor.command('Add Server');
  await editor.page.locator('.quick-input-message').waitFor();
  await editor.screenshot('add-server');
  await editor.type("The server's URL", `${first.entry.url}?tenant=planted-4f9a2c`);
  await editor.type('A name for the server', 'mine');
  await editor.toasts.getByRole('button', { name: 'Sign In' }).waitFor();
  await editor.panel.getByRole('button', { name: 'Enter a token' }).waitFor();
  await editor.screenshot('unauthorized');
  await editor.toasts.getByRole('button', { name: 'Enter a token' }).click();
  await editor.type('A token for mine', 'planted-token');
  await textOf(editor.panel.locator('header')).toMatch(/mine .*http · listening/);
  await lastUser(first).toBe('planted-token');
});

test('Add Identity asks what every caller sends alike, and then for the rest', async () => {
  await editor.menu(/^Identity: /, 'Add Identity…');
  await editor.type('A name for the identity', 'colleague');
  await editor.pick('Token');
  await editor.pick('?tenant');
  await editor.screenshot('share');
  await editor.page.keyboard.press('Enter');
  await editor.type(/The token of colleague, for authorization/i, 'planted-other');
  await editor.panel.getByRole('button', { name: 'Identity: colleague' }).waitFor();
  await editor.panel.getByRole('button', { name: 'Refetch All' }).click();
  await lastUser(first).toBe('planted-other');
  await editor.command('Remove Identity', 'colleague');
  await editor.panel.getByRole('button', { name: 'Identity: default' }).waitFor();
});

test('Edit Server asks before it sends that token to another address', async () => {
  await editor.command('Edit Server', 'mine');
  await editor.type("The server's URL", second.entry.url);
  await editor.type('A name for the server');
  await textOf(dialog()).toContain(`Send it to the new address? ${second.entry.url}`);
  await editor.screenshot('new-address');
  expect(second.script.wire).toEqual([]);
  await dialog().getByRole('button', { name: 'Send' }).click();
  await lastUser(second).toBe('planted-token');
});

test('a server whose definition the store has lost stays listed, and asks again', async () => {
  await editor.page.evaluate(() => globalThis.localStorage.removeItem('secrets.provider'));
  await editor.reload();
  await editor.treeAction('mine', 'Connect to Server');
  await editor.type('SecretStorage no longer has the address of mine', second.entry.url);
  await editor.type('The token of mine', 'planted-again');
  await textOf(editor.treeItem('mine')).toContain('listening');
  await lastUser(second).toBe('planted-again');
  await editor.treeItem('mine').click({ button: 'right' });
  await editor.page.getByRole('menuitem', { name: 'Remove Server' }).hover();
  await editor.screenshot('server-menu');
  await editor.page.getByRole('menuitem', { name: 'Remove Server' }).click();
  await dialog().getByRole('button', { name: 'Remove' }).click();
  await expect.poll(() => editor.treeItem('mine').count()).toBe(0);
});

test('signs in from a remote window, and calls a tool right after a refresh', async () => {
  await editor.treeItem('guarded').click();
  await editor.treeAction('guarded', 'Connect to Server');
  await editor.toasts.getByRole('button', { name: 'Sign In' }).click();
  await textOf(editor.line('tools/list')).toContain('1 tool');
  guarded.expireTokens();
  await editor.command('Read Resource', 'test://one');
  await textOf(editor.line('tools/list')).toContain('credentials changed');
  await editor.command('Call Tool', 'mine');
  await editor.type('The arguments of mine');
  await textOf(notices()).toContain('mine succeeded');
  expect(guarded.state.grants).toEqual(['authorization_code', 'refresh_token']);
});

test('a 403 for more scope leads to a sign-in for it, and the call is sent again', async () => {
  guarded.state.needs = { 'tools/call': 'write' };
  guarded.script.requests = [];
  await notices().getByRole('button', { name: 'Dismiss' }).click();
  await editor.command('Call Tool', 'mine');
  await editor.type('The arguments of mine');
  await textOf(dialog()).toContain('guarded wants the scope "write"');
  await editor.screenshot('more-scope');
  await dialog().getByRole('button', { name: 'Sign In' }).click();
  await expect
    .poll(() => guarded.script.requests.filter(({ method }) => method === 'tools/call').length)
    .toBe(1);
  await textOf(notices()).toContain('mine succeeded');
  expect(guarded.state.signIns.at(-1).scope).toBe('mcp write offline_access');
});

test('a sign-in that is denied leaves no identity, and the chosen one outlives a reload', async () => {
  guarded.state.consents = false;
  await addSignedIn('denied');
  await textOf(editor.toasts).toContain('Signing in failed');
  await clearToasts();
  guarded.state.consents = true;
  await addSignedIn('bob');
  await editor.panel.getByRole('button', { name: 'Identity: bob' }).waitFor();
  expect(guarded.state.signIns.at(-1).prompt).toBe('login consent');
  await editor.reload();
  await editor.panel.getByRole('button', { name: 'Identity: bob' }).click();
  await textOf(editor.panel.getByRole('menu')).toMatch(/^ ?default \w+ bob \w+ Add Identity/);
  await editor.page.keyboard.press('Escape');
});

test('Sign Out revokes the tokens', async () => {
  const bobs = guarded.state.tokens.slice(-2);
  await editor.treeAction('guarded', 'Connect to Server');
  await textOf(editor.line('tools/list')).toContain('1 tool');
  await editor.menu('Identity: bob', 'Sign Out');
  await expect.poll(() => Promise.all(bobs.map(guarded.isLive))).toEqual([false, false]);
  await notices().getByRole('button', { name: 'Connect to Server' }).click();
  await textOf(notices()).toContain('HTTP 401');
});

test('no token, and nothing typed, reached a log, a setting or any other file', () => {
  const everything = everythingIn(editor.profile.home);
  expect(everything).toContain('HTTP 401');
  expect(
    ['planted', second.entry.url, ...guarded.state.tokens].filter((token) => everything.includes(token)),
  ).toEqual([]);
});
