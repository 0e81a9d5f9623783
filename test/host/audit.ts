import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { TOOLS_CHANGED } from '../servers/script';
import { afterTest, command, connected, eventually, test, writeConfig } from './suite';

const problems = () =>
  vscode.languages
    .getDiagnostics()
    .flatMap(([, diagnostics]) => diagnostics.filter(({ source }) => source === 'MCP Cache'))
    .map(({ code, range, message }) => `${range.start.line + 1} ${code?.value ?? message}`);

test('passive findings reach the Problems panel, can be switched off, and go once the server is mended', async () => {
  const { run, script } = await connected('raw http', (s) =>
    Object.assign(s.pages[1], { ttlMs: undefined, cacheScope: 'private' }),
  );
  await eventually(() => assert.deepEqual(problems(), ['3 ttl-missing', '3 scope-mixed']));
  await run('toggleRule', { rule: 'scope-mixed' });
  afterTest(() => vscode.workspace.getConfiguration('mcpCache').update('disabledRules', undefined));
  await eventually(() => assert.deepEqual(problems(), ['3 ttl-missing']));
  assert.match(
    await run('copyReport'),
    /### error: ttl-missing on tools\/list[^]*`scope-mixed`: `It is switched off/,
  );
  script.pages[1] = { names: ['c'] };
  await run('restart');
  await eventually(() => assert.deepEqual(problems(), []));
});

test('an audit leaves the inspected cache as it was, and simulations never count against a server', async () => {
  const { run } = await connected('http');
  for (let round = 0; round < 4; round += 1) {
    await run('simulateNotification', { notification: TOOLS_CHANGED });
    await run('access', { method: 'tools/list' });
  }
  const entries = async () => (await run('getEntries')).map((row) => ({ ...row, remainingMs: 0 }));
  const before = await entries();
  const report = await run('audit');
  assert.partialDeepStrictEqual(report, { server: 'test', protocolVersion: '2026-07-28' });
  assert.deepEqual(
    [report.findings, report.entries.length, await entries(), problems()],
    [[], 9, before, []],
  );
});

test('a broken config reaches the Problems panel with its line', async () => {
  writeConfig('{"servers": {\n"bad": {}}}');
  await eventually(() => assert.match(problems().join(), /^2 Server "bad" was left out/));
  await command('listServers');
});
