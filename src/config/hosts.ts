import path from 'node:path';
import type { Dialect, FileSource } from './definition';

/** Where a user's own files are. It is passed in, so that every system's paths can be tested on any. */
export interface Machine {
  readonly platform: NodeJS.Platform;
  readonly home: string;
  readonly env: Readonly<Record<string, string | undefined>>;
}

export interface Host {
  readonly name: string;
  /** The member of a file that maps names to servers. */
  readonly key: string;
  readonly dialect: Dialect;
  readonly projectFiles?: readonly string[];
  /** `~` is the home folder, and `APP` is the system's folder for the settings of applications. */
  readonly homeFiles?: readonly string[];
  /** Its files hold other settings too, so servers must stand under the key. */
  readonly sharesFile?: boolean;
  readonly untypedUrl?: 'sse';
}

export const HOSTS: readonly Host[] = [
  { name: 'VS Code', key: 'servers', dialect: 'vscode', projectFiles: ['.vscode/mcp.json'] },
  { name: 'Claude Code', key: 'mcpServers', dialect: 'braces', projectFiles: ['.mcp.json'] },
  {
    name: 'Claude Code',
    key: 'mcpServers',
    dialect: 'braces',
    homeFiles: ['~/.claude.json'],
    sharesFile: true,
  },
  { name: 'Copilot', key: 'mcpServers', dialect: 'braces', homeFiles: ['~/.copilot/mcp-config.json'] },
  {
    name: 'Claude Desktop',
    key: 'mcpServers',
    dialect: 'literal',
    homeFiles: ['APP/Claude/claude_desktop_config.json'],
    sharesFile: true,
  },
  {
    name: 'Cursor',
    key: 'mcpServers',
    dialect: 'cursor',
    projectFiles: ['.cursor/mcp.json'],
    homeFiles: ['~/.cursor/mcp.json'],
  },
  {
    name: 'Windsurf',
    key: 'mcpServers',
    dialect: 'cursor',
    homeFiles: ['~/.codeium/windsurf/mcp_config.json'],
  },
  {
    name: 'Gemini CLI',
    key: 'mcpServers',
    dialect: 'shell',
    projectFiles: ['.gemini/settings.json'],
    homeFiles: ['~/.gemini/settings.json'],
    sharesFile: true,
  },
  {
    name: 'Codex',
    key: 'mcp_servers',
    dialect: 'literal',
    projectFiles: ['.codex/config.toml'],
    homeFiles: ['~/.codex/config.toml'],
    sharesFile: true,
  },
  {
    name: 'Cline',
    key: 'mcpServers',
    dialect: 'literal',
    homeFiles: ['~/.cline/data/settings/cline_mcp_settings.json'],
    untypedUrl: 'sse',
  },
  {
    name: 'Zed',
    key: 'context_servers',
    dialect: 'literal',
    projectFiles: ['.zed/settings.json'],
    homeFiles: ['~/.config/zed/settings.json'],
    sharesFile: true,
  },
];

export const PROJECT_FILES = HOSTS.flatMap(({ projectFiles = [] }) => projectFiles);

export function projectSources(folder: string, labelPrefix = ''): FileSource[] {
  return HOSTS.flatMap((host) =>
    (host.projectFiles ?? []).map((name) =>
      sourceFor(host, path.join(folder, name), labelPrefix + name, folder),
    ),
  );
}

/** @param projects The open folders, some of which may have servers of their own in a home file. */
export function homeSources(
  { platform, home, env }: Machine,
  projects: readonly string[] = [],
): FileSource[] {
  const paths = platform === 'win32' ? path.win32 : path.posix;
  const apps: Partial<Record<NodeJS.Platform, string>> = {
    darwin: paths.join(home, 'Library', 'Application Support'),
    win32: env.APPDATA || paths.join(home, 'AppData', 'Roaming'),
  };
  const roots: Record<string, string> = {
    '~': home,
    APP: apps[platform] ?? (env.XDG_CONFIG_HOME || paths.join(home, '.config')),
  };
  return HOSTS.flatMap((host) =>
    (host.homeFiles ?? []).map((name) => {
      const [root = '', ...rest] = name.split('/');
      return { ...sourceFor(host, paths.join(roots[root] ?? '', ...rest), host.name, projects[0]), projects };
    }),
  );
}

/** Tells a file's host by where it is or what it is called. Failing both, its content will. */
export function sourceOfFile(file: string, workingFolder: string): FileSource {
  const label = path.basename(file);
  const endsIn = (name: string): boolean => file.endsWith(path.normalize(`/${name}`));
  for (const host of HOSTS) {
    const name = host.projectFiles?.find(endsIn);
    if (name !== undefined) return sourceFor(host, file, name, file.slice(0, -name.length - 1) || path.sep);
  }
  const host = HOSTS.find(({ homeFiles = [] }) =>
    homeFiles.some(
      (name) =>
        endsIn(name.replace(/^.*?\//, '')) ||
        (path.basename(name) === label && !/^(mcp|settings)\.json$/.test(label)),
    ),
  );
  if (host !== undefined)
    return { ...sourceFor(host, file, label, workingFolder), projects: [workingFolder] };
  return { id: file, file, label, folder: path.dirname(file) };
}

function sourceFor(
  { dialect, sharesFile, untypedUrl }: Host,
  file: string,
  label: string,
  folder?: string,
): FileSource {
  return { id: file, file, label, folder, dialect, sharesFile, untypedUrl };
}
