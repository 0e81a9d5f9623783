/** Opens a real VS Code with the extension and the sample workspace. */
import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import path from 'node:path';
import { startCodeServer } from './code-server.mjs';
import { ROOT, VSIX } from './paths.mjs';
import { createProfile } from './profile.mjs';
import { desktopCode, hasDisplay, onPath, run } from './tools.mjs';

const sample = path.join(ROOT, 'test', 'sample');
const desktop = (hasDisplay() && onPath('code')) || (await desktopCode());

if (desktop) {
  run(desktop, [`--extensionDevelopmentPath=${ROOT}`, '--new-window', sample]);
} else {
  const profile = createProfile();
  const password = randomBytes(12).toString('hex');
  const server = await startCodeServer(profile, { vsix: VSIX, password });
  console.log(
    `\nOpen ${server.origin}/?folder=${encodeURI(sample)}\nThe password is ${password}\nPress Ctrl+C to stop.`,
  );
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.once(signal, async () => {
      await server.stop();
      rmSync(profile.home, { recursive: true, force: true, maxRetries: 5 });
    });
  }
}
