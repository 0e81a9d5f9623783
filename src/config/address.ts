import { parseArgsStringToArgv } from 'string-argv';
import type { Endpoint } from './definition';
import { isVariable, mapArgumentSecrets, mapUrlSecrets } from './secrets';

export interface ParsedAddress {
  /** In the shape of an entry of `.vscode/mcp.json`. */
  readonly entry: Readonly<Record<string, unknown>>;
  /** Credentials that were typed in, by the id of the input that now stands for each. */
  readonly secrets: ReadonlyMap<string, string>;
}

const URL_START = /^(https?|unix|pipe):\/\//i;
const BARE_HOST = /^(localhost|\d+(\.\d+){3}):\d+(\/\S*)?$/;
const RUNNER = /(^|[\\/])(npx|node|bunx?|tsx|uvx|python3?)(\.\w+)?$/;
const ASSIGNMENT = /^(\w+)=(.*)$/s;

/** Reads what a person types for a server: a URL, or a command line with optional `NAME=value` words in front. */
export function parseAddress(typed: string, serverName: string): ParsedAddress {
  const secrets = new Map<string, string>();
  const toInput = (secret: string): string => {
    if (isVariable(secret)) return secret;
    const id = `${serverName.replace(/\W+/g, '-')}-secret-${secrets.size + 1}`;
    secrets.set(id, secret);
    return `\${input:${id}}`;
  };
  const url = urlIn(typed);
  if (url !== undefined) return { entry: { type: 'http', url: mapUrlSecrets(url, toInput) }, secrets };

  const words = mapArgumentSecrets(wordsOf(typed), toInput);
  const start = words.findIndex((word) => !ASSIGNMENT.test(word));
  if (start === -1) throw new Error('The command line names no program.');
  const [command, ...args] = words.slice(start);
  const env = Object.fromEntries(
    words.slice(0, start).map((word) => ASSIGNMENT.exec(word)?.slice(1) as [string, string]),
  );
  return { entry: { type: 'stdio', command, args, ...(start > 0 && { env }) }, secrets };
}

export function suggestName(typed: string): string {
  const url = urlIn(typed);
  const [command = '', ...args] = wordsOf(typed).filter((word) => !ASSIGNMENT.test(word));
  return nameFor(
    url === undefined
      ? { transport: 'stdio', command, args, env: {} }
      : { transport: 'http', url, headers: {} },
  );
}

/** A host name, or the script or package that runs. Any other part of an address may be a credential. */
export function nameFor(endpoint: Endpoint): string {
  if (endpoint.transport !== 'stdio')
    return (URL.canParse(endpoint.url) && new URL(endpoint.url).hostname) || 'server';
  const { command, args } = endpoint;
  const target = args.find(
    (word, index) =>
      /^[@\w./\\ :-]+(@[\w.]+)?$/.test(word) &&
      !word.startsWith('-') &&
      !/^-(?!y$)/.test(args[index - 1] ?? ''),
  );
  const name = (RUNNER.test(command) && target) || command;
  return name.replace(/^.*[\\/]/, '').replace(/[.@].*$/, '') || 'server';
}

function urlIn(typed: string): string | undefined {
  const text = typed.trim();
  return URL_START.test(text) ? text : BARE_HOST.test(text) ? `http://${text}` : undefined;
}

/** The library keeps the quotes of `--name="a b"`, which a shell would take off. */
function wordsOf(commandLine: string): string[] {
  return parseArgsStringToArgv(commandLine).map((word) => word.replace(/^([\w-]+=)(["'])(.*)\2$/s, '$1$3'));
}
