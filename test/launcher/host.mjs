/** Runs test/host inside a real extension host: desktop VS Code where there is one, else code-server. */
import { runTests } from '@vscode/test-electron';
import { build } from 'esbuild';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { launchBrowser, startCodeServer } from './code-server.mjs';
import { CACHE, ROOT } from './paths.mjs';
import { createProfile } from './profile.mjs';
import { desktopCode } from './tools.mjs';

const LONGEST_RUN_MS = 10 * 60_000;

const suite = path.join(CACHE, 'host', 'suite.js');
await build({
  entryPoints: [path.join(ROOT, 'test', 'host', 'index.ts')],
  outfile: suite,
  bundle: true,
  platform: 'node',
  external: ['vscode'],
  define: { 'import.meta.dirname': JSON.stringify(path.join(ROOT, 'test', 'servers')) },
  logLevel: 'warning',
});

const profile = createProfile();
const report = path.join(profile.home, 'report.json');
const env = {
  TEST_REPORT: report,
  TEST_NODE: process.execPath,
  TEST_USER_DATA: profile.data,
  TEST_FILTER: process.argv[2] ?? '',
};

async function inCodeServer() {
  const server = await startCodeServer(profile, {
    env: { ...env, VSCODE_OPTIONS: 'enable-smoke-test-driver' },
  });
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage();
    const remote = (file) => `vscode-remote://${new URL(server.origin).host}${file}`;
    const payload = JSON.stringify([
      ['extensionDevelopmentPath', remote(ROOT)],
      ['extensionTestsPath', remote(suite)],
    ]);
    let exit;
    const exited = new Promise((resolve) => (exit = resolve));
    setTimeout(exit, LONGEST_RUN_MS).unref();
    await page.exposeFunction('codeAutomationLog', () => undefined);
    await page.exposeFunction('codeAutomationExit', exit);
    await page.goto(`${server.origin}/?${new URLSearchParams({ folder: profile.workspace, payload })}`);
    await exited;
  } finally {
    await browser.close();
    await server.stop();
  }
}

const desktop = await desktopCode();
console.log(`Extension host suite, in ${desktop ? 'desktop VS Code' : 'code-server'}`);
if (desktop === undefined) await inCodeServer();
else {
  await runTests({
    vscodeExecutablePath: desktop,
    extensionDevelopmentPath: ROOT,
    extensionTestsPath: suite,
    extensionTestsEnv: { ...env, HOME: profile.home, USERPROFILE: profile.home },
    launchArgs: [
      profile.workspace,
      ...profile.args,
      '--disable-workspace-trust',
      '--use-inmemory-secretstorage',
    ],
  });
}

// VS Code reports success when its extension host dies, so only the report proves that the suite finished.
if (!existsSync(report)) throw new Error(`The suite did not finish. Its logs are in ${profile.data}.`);
const results = JSON.parse(readFileSync(report, 'utf8'));
for (const { name, error } of results) console.log(error ? `  FAIL ${name}\n${error}` : `  ok   ${name}`);
const failed = results.filter(({ error }) => error).length;
console.log(`host: ${results.length - failed} passed, ${failed} failed`);
rmSync(profile.home, { recursive: true, force: true, maxRetries: 5 });
process.exitCode = failed > 0 || results.length === 0 ? 1 : 0;
