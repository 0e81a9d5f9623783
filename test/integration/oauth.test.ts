import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Redactor } from '../../src/config/secrets';
import { signIn } from '../../src/mcp/oauth';
import { launchBrowser } from '../launcher/code-server.mjs';
import { startOAuthServer } from '../servers/oauth';
import { read, serve, sessionFor } from './harness';

let browser;
beforeAll(async () => void (browser = await launchBrowser()), 600_000);
afterAll(() => browser.close());

async function setUp() {
  const server = await startOAuthServer();
  onTestFinished(server.close);
  let stored: string | undefined;
  const vault = { read: async () => stored, write: async (value) => void (stored = value) };
  const visit = async (url: URL) => void (await (await browser.newPage()).goto(url.href));
  const signInWith = (openBrowser = visit, url = server.entry.url) =>
    signIn(url, { vault, redactor: new Redactor(), expose: async (local) => local, openBrowser });
  return { server, vault, visit, signInWith, ...sessionFor(server.entry, { vault }) };
}

test('signs in through the browser, refreshes once for concurrent requests, and treats the new token as new', async () => {
  const { server, session, signInWith, access, causes } = await setUp();
  await expect(session.connect()).rejects.toThrow('HTTP 401');
  await signInWith();
  await session.connect();
  await access(read('test://one'));
  server.expireTokens();
  const reads = await Promise.all(['test://two', 'test://three'].map((uri) => access(read(uri))));
  expect(reads.map(({ items }) => items[0].text)).toEqual(['for account', 'for account']);
  expect(server.state.grants).toEqual(['authorization_code', 'refresh_token']);
  expect(causes(1, read('test://one'))).toEqual(['fetched', 'credentials-changed']);
});

test('turns away a redirect that belongs to another sign-in', async () => {
  const { signInWith, visit, vault } = await setUp();
  await signInWith(async (url) => {
    expect((await fetch(`${url.searchParams.get('redirect_uri')}?code=x&state=other`)).status).toBe(400);
    await visit(url);
  });
  expect(await vault.read()).toContain('access_token');
});

test('says why a sign-in failed, and stores nothing', async () => {
  const { server, signInWith, vault } = await setUp();
  server.state.consents = false;
  await expect(signInWith()).rejects.toThrow('Signing in failed: access_denied');
  const plain = await serve('raw http', (s) => (s.refuse = () => 404));
  await expect(signInWith(undefined, plain.entry.url)).rejects.toThrow('add an identity with a token');
  expect(await vault.read()).toBeUndefined();
});
