import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { command, test } from './suite';

test('activation creates nothing in the home folder', async () => {
  await command('listServers');
  assert.equal(existsSync(path.join(homedir(), '.mcp-cache-inspector')), false);
});
