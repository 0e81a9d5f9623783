import assert from 'node:assert/strict';
import { writeFiles } from '../launcher/profile.mjs';
import { HOUR } from '../servers/script';
import { command, connected, eventually, serve, setSetting, test, workspace } from './suite';

const readAs = async (run, identity: string) =>
  (await run('access', { method: 'resources/read', uri: 'test://one', identity })).items[0].text;

test('identities from the settings have partitions of their own, and an edited token starts afresh', async () => {
  const { run, entries } = await connected('http', undefined, { headers: { Authorization: 'Bearer owner' } });
  const identities = (token: string) => ({
    test: {
      alice: { headers: { Authorization: `Bearer ${token}` } },
      nobody: { headers: { authorization: null } },
    },
  });
  await setSetting('identities', identities('first'));
  assert.deepEqual(
    [await readAs(run, 'default'), await readAs(run, 'alice'), await readAs(run, 'nobody')],
    ['for owner', 'for first', 'for '],
  );
  await setSetting('identities', identities('second'));
  assert.equal(await readAs(run, 'alice'), 'for second');
  const alice = (await entries('resources/read')).find(({ identity }) => identity === 'alice');
  assert.deepEqual(
    alice.history.map(({ cause }) => cause),
    ['fetched', 'credentials-changed', 'fetched'],
  );
});

for (const [kind, extra] of [
  ['http', { headers: { Authorization: 'Bearer owner' } }],
  ['stdio', { env: { USER_TOKEN: 'owner' } }],
] as const) {
  test(`adds, replaces and removes identities on ${kind}`, async () => {
    const { run } = await connected(kind, undefined, extra);
    await run('addIdentity', { name: 'nobody', kind: 'anonymous' });
    assert.equal(await readAs(run, 'nobody'), 'for ');
    for (const token of ['first', 'second']) {
      await run('addIdentity', { name: 'alice', kind: 'token', token });
      assert.equal(await readAs(run, 'alice'), `for ${token}`);
    }
    for (const identity of ['alice', 'nobody']) await run('removeIdentity', { identity });
    await assert.rejects(readAs(run, 'alice'), /no identity "alice"/);
    assert.ok((await run('getEntries')).every(({ identity }) => identity === 'default'));
  });
}

test('refetches on notification only when the setting says so', async () => {
  const { run, script, notify, entries } = await connected('http');
  await setSetting('refetchOnNotification', true);
  notify('notifications/tools/list_changed');
  await eventually(async () =>
    assert.deepEqual(
      (await entries())[2].history.map(({ cause }) => cause),
      ['fetched', 'notification', 'fetched'],
    ),
  );
  await run('advanceClock', { ms: HOUR });
  assert.deepEqual(script.take(), ['-', 'c2', 'c3']);
});

test('restarts when a dev.watch file changes, and not after a disconnect', async () => {
  writeFiles(workspace, { 'build/server.js': '' });
  const { script, entry } = await serve('stdio');
  // In .vscode/mcp.json, the editor's own MCP client would start the server on each edit too.
  await setSetting('servers', { watched: { ...entry, dev: { watch: 'build/**/*.js' } } });
  const run = (id: string) => command(id, { server: 'watched' });
  const entries = async () => (await run('getEntries')).filter(({ method }) => method === 'tools/list');
  await run('connect');
  script.pages[0].ttlMs = 5;
  let edits = 0;
  await eventually(async () => {
    // The watcher takes a moment to start, so the edit is made again until it is seen.
    if (edits++ % 40 === 0) writeFiles(workspace, { 'build/server.js': String(edits) });
    assert.equal((await entries())[0].ttlMs, 5);
  });
  await run('disconnect');
  script.requests = [];
  writeFiles(workspace, { 'build/server.js': 'later' });
  await new Promise((resolve) => setTimeout(resolve, 1_500));
  assert.deepEqual(script.requests, []);
});

test('a script that reads a resource which asks for input is shown no prompt', async () => {
  await command('openDemo');
  const { items } = await command('access', {
    server: 'demo',
    method: 'resources/read',
    uri: 'demo://alerts',
  });
  assert.deepEqual(JSON.parse(items[0].text), { alerts: [] });
  await command('disconnect', { server: 'demo' });
});

test('a planted token shows in no command result, whatever the server echoes', async () => {
  const { run, script } = await connected('http', undefined, {
    headers: { Authorization: 'Bearer planted-one' },
  });
  await run('addIdentity', { name: 'alice', kind: 'token', token: 'planted-two' });
  script.handlers['tools/list'] = script.handlers['tools/call'] = (_params, user) =>
    Promise.reject(new Error(`Bad token ${user}`));
  await run('advanceClock', { ms: HOUR });
  const results = [];
  for (const identity of ['default', 'alice']) {
    for (const id of [
      'access',
      'refetch',
      'compare',
      'callTool',
      'getEntries',
      'getMetrics',
      'listServers',
    ]) {
      results.push(
        await run(id, { identity, method: 'tools/list', name: 'a' }).catch((error) => error.stack),
      );
    }
  }
  assert.match(JSON.stringify(results), /Bad token •••/);
  assert.doesNotMatch(JSON.stringify(results), /planted/);
  await run('removeIdentity', { identity: 'alice' });
});
