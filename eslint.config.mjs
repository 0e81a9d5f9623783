import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

/** The rooms of `src` that each part of the code may import. Imports point one way. */
const MAY_IMPORT = {
  'src/cache': [],
  'src/credentials': [],
  'src/config': ['credentials'],
  'src/demo': [],
  'src/client': ['cache', 'credentials'],
  'src/mcp': ['cache', 'client', 'config', 'credentials'],
  'src/audit': ['cache', 'client', 'credentials'],
  'src/recording': ['cache', 'client', 'credentials'],
  'src/tuning': ['cache', 'client'],
  'src/tap': ['cache', 'client', 'config', 'credentials', 'mcp', 'recording'],
  'src/view': ['audit', 'cache', 'client', 'tuning'],
  'src/cli': ['audit', 'cache', 'client', 'config', 'credentials', 'recording', 'tap', 'tuning', 'view'],
  'src/vscode': [
    'audit',
    'cache',
    'client',
    'config',
    'credentials',
    'demo',
    'recording',
    'tap',
    'tuning',
    'view',
  ],
  webview: ['audit', 'cache', 'tuning', 'view'],
};
const PURE = ['src/cache', 'src/credentials'];
const ROOMS = Object.keys(MAY_IMPORT).map((folder) => folder.replace('src/', ''));

/** The one place that may import each of these packages. */
const OWNERS = {
  '^vscode$': 'src/vscode',
  '^@modelcontextprotocol/client': 'src/mcp',
  '^@modelcontextprotocol/server': 'src/demo',
};

const boundaries = Object.entries(MAY_IMPORT).map(([folder, allowed]) => {
  const closed = ROOMS.filter((room) => !allowed.includes(room) && !folder.endsWith(room));
  const patterns = [
    { regex: `^(\\.\\./)+(src/)?(${closed.join('|')})/`, message: `${folder} may import only: ${allowed}.` },
    ...Object.entries(OWNERS)
      .filter(([, owner]) => owner !== folder)
      .map(([regex, owner]) => ({ regex, message: `Only ${owner} imports this.` })),
    ...(PURE.includes(folder) ? [{ regex: '^[^.]', message: `${folder} is pure.` }] : []),
  ];
  return {
    files: [`${folder}/**`],
    ignores: ['**/*.css'],
    rules: { 'no-restricted-imports': ['error', { patterns }] },
  };
});

export default defineConfig(
  { ignores: ['dist', '.cache'] },
  js.configs.recommended,
  ts.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.ts', 'webview/**/*.{ts,tsx}'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': 'error',
      '@typescript-eslint/no-non-null-assertion': 'error',
      eqeqeq: ['error', 'smart'],
    },
  },
  boundaries,
);
