import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { AddedServers } from '../../src/config/storage/added-servers';
import { ServerSecrets } from '../../src/config/storage/server-secrets';

function stores(stored: Record<string, string> = {}) {
  const [secrets, state] = [new Map(Object.entries(stored)), new Map()];
  const pair = [
    {
      get: async (key) => secrets.get(key),
      store: async (key, value) => void secrets.set(key, value),
      delete: async (key) => void secrets.delete(key),
      keys: async () => [...secrets.keys()],
    },
    {
      get: (key, fallback) => state.get(key) ?? fallback,
      update: async (key, value) => void state.set(key, value),
    },
  ] as const;
  return {
    secrets,
    state,
    open: (workspace = 'one') => new ServerSecrets(...pair, workspace),
    added: (workspace = 'one') => new AddedServers(...pair, workspace),
  };
}

const server = (name: string, url: string) => ({
  name,
  source: { id: 'settings' },
  endpoint: { transport: 'http', url, headers: {} },
});
const valueOf = async (secrets, definition, id: string, identity?: string) =>
  (await secrets.read(definition, { id, identity }))?.value;
const noOverlays = () => ({});

/** The keys under which version 1 stored an input and a sign-in. These never change. */
const inputKey = (id: string) => `["input","settings","${id}"]`;
const grantKey = (url: string) =>
  `oauth.${createHash('sha256').update(`["settings","${url}","default"]`).digest('hex')}`;

test('no two servers, identities or workspaces share a value or a sign-in', async () => {
  const { open } = stores();
  const [a, b] = ['my server', 'my-server'].map((name) => server(name, 'https://a/?t=${input:key}'));
  await open().save(a, { id: 'key' }, 'ONE');
  await open().vault(a, 'default', 'https://a').write('GRANT');
  const holders = [
    [open(), a],
    [open(), b],
    [open('two'), a],
    [open(), a, 'bob'],
  ];
  const held = holders.map(async ([secrets, definition, identity]) => [
    await valueOf(secrets, definition, 'key', identity),
    await secrets.vault(definition, identity ?? 'default', 'https://a').read(),
  ]);
  expect(await Promise.all(held)).toEqual([['ONE', 'GRANT'], ...Array(3).fill([undefined, undefined])]);
});

test("version 1's inputs go to the servers that used them, at the address that those had", async () => {
  const { open } = stores({ [inputKey('key')]: 'KEY', [inputKey('token-1')]: 'BOB' });
  const [a, b] = ['a', 'b'].map((name) => server(name, `https://${name}/?t=\${input:key}`));
  await open().meet([a, b], ({ name }) => name === 'a' && { bob: { headers: { X: '${input:token-1}' } } });
  const [moved, newcomer] = [server('a', 'https://elsewhere/?t=${input:key}'), { ...a, name: 'c' }];
  await open().meet([moved, b, newcomer], noOverlays);
  expect(await Promise.all([a, b, moved, newcomer].map((each) => valueOf(open('two'), each, 'key')))).toEqual(
    ['KEY', 'KEY', undefined, undefined],
  );
  expect(await valueOf(open(), a, 'token-1', 'bob')).toBe('BOB');
});

test("of two servers that version 1 gave one input's name, only the later gets the value", async () => {
  const { open } = stores({ [inputKey('--secret-1')]: 'TWO' });
  const both = [
    server('日本', 'https://a/mcp?token=${input:--secret-1}'),
    server('中国', 'https://b/mcp?token=${input:--secret-1}'),
  ];
  await open().meet(both, noOverlays);
  expect(await Promise.all(both.map((each) => valueOf(open(), each, '--secret-1')))).toEqual([
    undefined,
    'TWO',
  ]);
});

test("version 1's sign-in is taken over by one server, and erasing that server leaves nothing", async () => {
  const { open, secrets } = stores({ [grantKey('https://a/')]: 'GRANT', [inputKey('key')]: 'KEY' });
  const a = server('a', 'https://a/?t=${input:key}');
  await open().meet([a], noOverlays);
  const read = (definition) => open().vault(definition, 'default', 'https://a/').read();
  expect([await read(a), await read({ ...a, name: 'b' }), await read(a)]).toEqual([
    'GRANT',
    undefined,
    'GRANT',
  ]);
  await open().save(a, { id: 'other' }, 'OTHER');
  await open().erase(a);
  expect([...secrets]).toEqual([]);
});

test('an added server is listed in its own workspace, and still is once its definition is lost', async () => {
  const { added, secrets, state } = stores();
  await added().save('mine', 'KEY=typed node s.js');
  const listed = async (workspace?: string) => (await added(workspace).config(undefined)).servers;
  expect(await listed()).toMatchObject([
    { name: 'mine', endpoint: { env: { KEY: 'typed' } }, added: { isLost: false } },
  ]);
  expect(await listed('two')).toEqual([]);
  expect(JSON.stringify([...state])).not.toMatch(/typed|node/);
  secrets.clear();
  expect(await listed()).toMatchObject([{ name: 'mine', added: { isLost: true } }]);
});
