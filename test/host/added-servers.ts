import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import {
  addressWith,
  argumentsWith,
  everythingIn,
  headersWith,
  planter,
  urisWith,
  variablesWith,
} from '../servers/planting';
import {
  afterTest,
  command,
  eventually,
  serve,
  setSetting,
  test,
  witnessed,
  workspace,
  writeConfig,
} from './suite';

const quoted = (words: string[]) => words.map((word) => `'${word}'`).join(' ');
const names = async () => (await command('listServers')).map(({ name }) => name);

async function add(name: string, address: string, more = {}) {
  await command('addServer', { name, address, ...more });
  afterTest(() => command('removeServer', { server: name }).catch(() => undefined));
  return (id: string, args = {}) => command(id, { server: name, ...args });
}

const TYPED = {
  'a command line': async (server, plant, mode = 'serve') => {
    const { command: program, args } = server.stdio(mode);
    const variables = Object.entries(variablesWith(plant)).map((pair) => pair.join('='));
    return `${variables.join(' ')} ${quoted([program, ...args, ...argumentsWith(plant)])}`;
  },
  'a command line that fails': (server, plant) => TYPED['a command line'](server, plant, 'die'),
  'a URL with headers': async ({ origin }, plant) => {
    const headers = Object.entries(headersWith(plant)).map((pair) => `--header "${pair.join(': ')}"`);
    return `${addressWith(origin, plant)} ${headers.join(' ')} --token ${plant()}`;
  },
};

for (const [seed, [kind, type]] of Object.entries(TYPED).entries()) {
  test(`nothing planted in ${kind} given to Add Server reaches a result, the clipboard, a log or any file`, async () => {
    const { plant, planted, foundIn } = planter(2_000 + seed);
    const server = await witnessed();
    const run = await add('added', await type(server, plant));
    const typed = [...planted];
    const outputs = [];
    const attempt = async (id: string, args = {}) =>
      outputs.push(await run(id, args).catch((error) => error.stack));
    const file = (name: string) => path.join(workspace, `${seed}-${name}.jsonl`);

    await attempt('connect');
    // A result is shown as the server sent it, so those of reads and the entries are not searched.
    for (const uri of urisWith(plant)) await run('readResource', { uri }).catch(() => undefined);
    await attempt('addIdentity', { name: 'other', kind: 'token', token: plant() });
    await attempt('refetch', { method: 'prompts/list' });
    for (const id of [
      'audit',
      'copyReport',
      'getAdvice',
      'getMetrics',
      'listServers',
      'showLog',
      'copyTapConfig',
    ])
      await attempt(id);
    outputs.push(await vscode.env.clipboard.readText());
    await attempt('callTool', { name: 'a' });
    await attempt('saveRecording', { file: file('hashed') });
    await attempt('saveRecording', { file: file('whole'), includeBodies: true });
    await attempt('stopRecording');

    const home = path.dirname(process.env.TEST_USER_DATA);
    await eventually(() => assert.match(everythingIn(process.env.TEST_USER_DATA), /•••|â\x80¢/));
    await sleep(500);
    assert.match(JSON.stringify(outputs), /•••/);
    assert.deepEqual(foundIn(JSON.stringify(outputs) + everythingIn(home)), []);
    assert.equal(existsSync(path.join(workspace, '.vscode', 'settings.json')), false);
    if (kind.includes('fails')) return;
    const received = JSON.stringify(server.take());
    // A URL's fragment is never sent, and its user and password give way to the token.
    assert.equal(typed.filter((secret) => !received.includes(secret)).length, kind.includes('URL') ? 3 : 0);
    assert.match(readFileSync(file('whole'), 'utf8'), /"type":"body"/);
  });
}

for (const pair of [
  ['日本', '中国'],
  ['my server', 'my-server'],
]) {
  test(`the added servers ${pair.join(' and ')} are each sent their own token`, async () => {
    const servers = [await witnessed(), await witnessed()];
    const runs = [
      await add(pair[0], `${servers[0].origin}/mcp?token=ONE`),
      await add(pair[1], `${servers[1].origin}/mcp?token=TWO`),
    ];
    for (const run of runs) await run('connect');
    assert.deepEqual(
      servers.map((server) => server.callers().map(({ url }) => url)),
      [['/mcp?token=ONE'], ['/mcp?token=TWO']],
    );
  });
}

test('Add Server takes a token or a header, and Edit Server takes neither to another address unasked', async () => {
  const [first, second] = [await witnessed(), await witnessed()];
  const sent = (server) => server.callers().map(({ headers }) => headers);
  const run = await add('added', first.origin, { token: 'planted' });
  await run('connect');
  assert.deepEqual(sent(first), [{ authorization: 'Bearer planted' }]);
  await run('editServer', { address: second.origin });
  await assert.rejects(run('connect'), /address of "added" has changed/);
  assert.deepEqual(sent(second), []);
  await run('editServer', { header: 'X-Key: other' });
  await run('connect');
  assert.deepEqual(sent(second), [{ 'x-key': 'other' }]);
  await run('editServer', { name: 'renamed' });
  afterTest(() => command('removeServer', { server: 'renamed' }));
  await command('connect', { server: 'renamed' });
  assert.deepEqual([sent(second), (await names()).includes('added')], [[{ 'x-key': 'other' }], false]);
});

test('Remove Server erases the secrets of a server in the settings, and refuses one in a file', async () => {
  const { entry, script } = await serve('http');
  const servers = { mine: { ...entry, headers: { Authorization: 'Bearer ${input:key}' } }, kept: entry };
  const run = (id: string, args = {}) => command(id, { server: 'mine', ...args });
  await setSetting('servers', servers);
  await names();
  await run('changeInput', { input: 'key', value: 'planted' });
  await run('addIdentity', { name: 'bob', kind: 'token', token: 'bob' });
  await run('connect');
  assert.equal(script.requests[0].user, 'planted');
  await run('removeServer');
  assert.deepEqual(Object.keys(vscode.workspace.getConfiguration('mcpCache').get('servers')), ['kept']);
  await setSetting('servers', servers);
  await assert.rejects(run('connect'), /has no saved value/);
  await assert.rejects(run('connect', { identity: 'bob' }), /no identity "bob"/);

  writeConfig({ servers: { shared: entry } });
  await names();
  await assert.rejects(command('removeServer', { server: 'shared' }), /never writes/);
});

test('a saved input goes to no other server, and to no other address, written or resolved', async () => {
  const [first, second] = [await witnessed(), await witnessed()];
  const at = (url: string) => ({ url, headers: { 'X-Key': '${input:key}' } });
  const configure = async (url: string) => {
    writeConfig({ inputs: [{ id: 'key' }, { id: 'origin' }], servers: { a: at(url), b: at(second.origin) } });
    await names();
  };
  const a = (id: string, args = {}) => command(id, { server: 'a', ...args });
  await configure(first.origin);
  await a('changeInput', { input: 'key', value: 'planted' });
  await assert.rejects(command('connect', { server: 'b' }), /has no saved value/);
  await configure(second.origin);
  await assert.rejects(a('connect'), /has changed since \$\{input:key\} was saved/);

  await configure('${input:origin}');
  await a('changeInput', { input: 'key', value: 'planted' });
  await a('changeInput', { input: 'origin', value: first.origin });
  await a('connect');
  await assert.rejects(a('changeInput', { input: 'origin', value: second.origin }), /has changed/);
  assert.deepEqual(
    [first.callers(), second.callers()],
    [[{ url: '/', headers: { 'x-key': 'planted' } }], []],
  );
});
