import { readFileSync } from 'node:fs';
import path from 'node:path';

export const ROOT = path.join(import.meta.dirname, '..', '..');
/** Whatever the tests download or write goes here. Git ignores it. */
export const CACHE = path.join(ROOT, '.cache');

const { name, version } = JSON.parse(readFileSync(path.join(ROOT, 'package.json'), 'utf8'));
export const VSIX = path.join(ROOT, `${name}-${version}.vsix`);
