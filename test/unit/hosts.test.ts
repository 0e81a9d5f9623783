import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { homeSources, sourceOfFile } from '../../src/config/hosts';
import { resolveLaunch } from '../../src/config/launch';
import { readConfig } from '../../src/config/parse';
import { folderWith } from '../integration/cli';

const context = { env: { WHO: 'me', EMPTY: '' }, home: '/home/me', input: async () => '' };

async function read(name: string, content: unknown) {
  const folder = folderWith({ [name]: content });
  return { folder, ...(await readConfig(sourceOfFile(path.join(folder, name), folder))) };
}

const launchOf = async (name: string, content: unknown) =>
  resolveLaunch((await read(name, content)).servers[0], {}, context);

test.each([
  ['.vscode/mcp.json', 'servers', ['${env:WHO}', '$WHO', '${userHome}'], ['me', '$WHO', '/home/me']],
  [
    '.mcp.json',
    'mcpServers',
    ['${WHO}', '${NO:-a:b}', '${NO:-}', '${EMPTY:-x}', '$WHO'],
    ['me', 'a:b', '', 'x', '$WHO'],
  ],
  ['.copilot/mcp-config.json', 'mcpServers', ['${WHO}'], ['me']],
  ['claude_desktop_config.json', 'mcpServers', ['${WHO}', '${input:x}'], ['${WHO}', '${input:x}']],
  ['.cursor/mcp.json', 'mcpServers', ['${env:WHO}', '${WHO}', '${userHome}'], ['me', 'me', '/home/me']],
  ['.codeium/windsurf/mcp_config.json', 'mcpServers', ['${env:WHO}'], ['me']],
  [
    '.gemini/settings.json',
    'mcpServers',
    ['$WHO/x', '${WHO}', '${NO:-d}', '$env:X'],
    ['me/x', 'me', 'd', '$env:X'],
  ],
  ['.zed/settings.json', 'context_servers', ['${WHO}'], ['${WHO}']],
  ['anything.json', 'mcpServers', ['${WHO}', '${env:WHO}'], ['me', 'me']],
])('expands the variables of %s in its own dialect', async (name, key, args, expanded) => {
  expect((await launchOf(name, { [key]: { a: { command: 'x', args } } })).args).toEqual(expanded);
});

test.each([
  ['.mcp.json', { type: 'streamable-http', url: 'http://a' }, 'http'],
  ['.codeium/windsurf/mcp_config.json', { serverUrl: 'http://a' }, 'http'],
  ['.gemini/settings.json', { httpUrl: 'http://a' }, 'http'],
  ['cline_mcp_settings.json', { type: 'streamableHttp', url: 'http://a' }, 'http'],
  ['cline_mcp_settings.json', { url: 'http://a' }, 'sse'],
])('reads a remote server of %s: %j', async (name, entry, transport) => {
  expect(await launchOf(name, { mcpServers: { a: entry } })).toMatchObject({ transport, url: 'http://a' });
});

test("reads Codex's TOML, with headers by variable name and a line for each server", async () => {
  const toml = `model = "x"\n[mcp_servers."my.web"]\nurl = "http://a"\nbearer_token_env_var = "WHO"\nhttp_headers = { X-A = "\${WHO}" }\n[mcp_servers.off]\ncommand = "x"\nenabled = false\n[mcp_servers.bad]\nargs = []\n`;
  expect(await read('.codex/config.toml', toml)).toMatchObject({
    servers: [{ name: 'my.web', line: 2 }],
    problems: [{ line: 9 }],
  });
  expect((await launchOf('.codex/config.toml', toml)).headers).toEqual({
    authorization: 'Bearer me',
    'x-a': '${WHO}',
  });
  const { problems } = await read('CONFIG.TOML', '[mcp_servers.a]\ntoken = planted\n');
  expect(problems).toMatchObject([{ line: 2, message: expect.not.stringContaining('planted') }]);
});

test("leaves out what is switched off or is not a server, and reads Zed's nested command", async () => {
  const servers = {
    off: { command: 'x', disabled: true },
    extension: { settings: {} },
    nested: { command: { path: 'node', args: ['a'] } },
  };
  expect(await read('.zed/settings.json', { context_servers: servers })).toMatchObject({
    servers: [{ endpoint: { command: 'node', args: ['a'] } }],
    problems: [],
  });
  expect(await read('.zed/settings.json', { terminal: { command: 'sh' } })).toMatchObject({
    servers: [],
    problems: [],
  });
});

test("takes from ~/.claude.json the user's servers and those of the open project alone", async () => {
  const { folder } = await read('.claude.json', {});
  const file = path.join(folder, '.claude.json');
  const only = (name: string) => ({ mcpServers: { [name]: { command: name } } });
  writeFileSync(
    file,
    JSON.stringify({ ...only('user'), projects: { [folder]: only('here'), '/elsewhere': only('there') } }),
  );
  expect((await readConfig(sourceOfFile(file, folder))).servers.map(({ name }) => name)).toEqual([
    'here',
    'user',
  ]);
});

test('reads a .code-workspace file', async () => {
  expect(
    (
      await read('a.code-workspace', {
        folders: [],
        settings: { mcp: { servers: { a: { url: 'http://a' } } } },
      })
    ).servers,
  ).toMatchObject([{ name: 'a', line: 6 }]);
});

test.each(['utf16le', 'latin1'] as const)('refuses %s instead of misreading it', async (encoding) => {
  const { folder } = await read('.mcp.json', '');
  writeFileSync(
    path.join(folder, '.mcp.json'),
    `${encoding === 'utf16le' ? '\ufeff' : ''}{"é": {"command": "x"}}`,
    encoding,
  );
  const { problems } = await readConfig(sourceOfFile(path.join(folder, '.mcp.json'), folder));
  expect(problems).toMatchObject([{ message: 'The file is not UTF-8. Save it as UTF-8.' }]);
});

test.each([
  [
    'darwin',
    '/Users/me',
    {},
    '/Users/me/Library/Application Support/Claude/claude_desktop_config.json',
    '/Users/me/.cursor/mcp.json',
  ],
  [
    'win32',
    'C:\\Users\\me',
    { APPDATA: 'D:\\Roaming' },
    'D:\\Roaming\\Claude\\claude_desktop_config.json',
    'C:\\Users\\me\\.cursor\\mcp.json',
  ],
  [
    'linux',
    '/home/me',
    {},
    '/home/me/.config/Claude/claude_desktop_config.json',
    '/home/me/.cursor/mcp.json',
  ],
  [
    'linux',
    '/home/me',
    { XDG_CONFIG_HOME: '/xdg' },
    '/xdg/Claude/claude_desktop_config.json',
    '/home/me/.codex/config.toml',
  ],
] as const)('knows the home files on %s', (platform, home, env, ...files) => {
  expect(homeSources({ platform, home, env }).map(({ file }) => file)).toEqual(expect.arrayContaining(files));
});
