import type { Command } from 'commander';
import { homedir } from 'node:os';
import path from 'node:path';
import { canonicalJson } from '../cache/json';
import { DEFAULT_IDENTITY } from '../cache/keys';
import type { Connector } from '../client/link';
import { nameFor } from '../config/address';
import type { Endpoint, IdentityOverlay, Overrides, ServerDefinition } from '../config/definition';
import { resolveLaunch } from '../config/launch';
import { credentialNames, maskUrl } from '../config/secrets';
import type { VariableContext } from '../config/variables';
import { collect, parseDuration } from './options';
import { CONFIG_HELP, loadServers } from './servers';

export interface TargetOptions {
  readonly url?: string;
  readonly header?: readonly string[];
  readonly config?: string;
  readonly server?: string;
  readonly identity?: readonly string[];
  readonly input?: readonly string[];
  readonly timeout?: number;
  readonly verbose?: boolean;
}

export interface Target {
  readonly definition: ServerDefinition;
  readonly identities: readonly [string, ...string[]];
  readonly connector: Connector;
}

const DEFAULT_TIMEOUT_MS = 30_000;

export function withTargetOptions(command: Command): Command {
  return command
    .argument('[command...]', 'after --, the command line of a stdio server')
    .option('--url <url>', "an HTTP server's MCP endpoint")
    .option('--header <header>', "'Name: value' to send; the value may use ${env:NAME}", collect)
    .option('--server <name>', 'a server from a config file')
    .option('--config <file>', CONFIG_HELP)
    .option('--input <id=value>', "the value of an ${input:id} in the server's definition", collect)
    .option('--timeout <duration>', 'how long to wait for one answer (default: 30s)', parseDuration)
    .option('--verbose', "show the server's stderr");
}

export async function resolveTarget(words: readonly string[], options: TargetOptions): Promise<Target> {
  const definition = await findDefinition(words, options);
  const { endpoint } = definition;
  const own = parseFields(options.header ?? [], '--header');
  if (endpoint.transport === 'stdio' && options.header)
    throw new Error('--header is for HTTP servers. This one runs on stdio.');
  const overlays = new Map<string, IdentityOverlay>([[DEFAULT_IDENTITY, { headers: own }]]);
  // Left in place, the target's own credential could be the one that the server goes by.
  const withdrawn = Object.fromEntries(
    credentialNames(
      endpoint.transport === 'stdio' ? endpoint : { ...endpoint, headers: { ...endpoint.headers, ...own } },
    ).map((name) => [name, null]),
  );
  for (const [name, fields] of groupByName(
    options.identity ?? [],
    "--identity needs the form 'NAME=Header: value'.",
  )) {
    if (name === DEFAULT_IDENTITY)
      throw new Error(`"${name}" is the target's own identity. Choose another name.`);
    const values = parseFields(fields, '--identity');
    const isAnonymous = Object.keys(values).length === 0;
    if (endpoint.transport !== 'stdio' && maskUrl(endpoint.url) !== endpoint.url) {
      throw new Error('The URL holds a credential, which every identity would send. Move it to a header.');
    }
    overlays.set(
      name,
      endpoint.transport === 'stdio'
        ? { env: { ...withdrawn, ...values } }
        : { headers: { ...(isAnonymous ? {} : own), ...withdrawn, ...values } },
    );
  }

  const context = variableContext(groupByName(options.input ?? [], '--input needs the form id=value.'));
  const launches = new Map(
    await Promise.all(
      [...overlays].map(
        async ([name, overlay]) => [name, await resolveLaunch(definition, overlay, context)] as const,
      ),
    ),
  );
  const sentBy = (name: string): string => canonicalJson({ ...launches.get(name), redactor: undefined });
  const twin = [...launches.keys()].slice(1).find((name) => sentBy(name) === sentBy(DEFAULT_IDENTITY));
  if (twin !== undefined)
    throw new Error(
      `The identity "${twin}" sends the same as the target's own, so comparing them would prove nothing.`,
    );
  const connector: Connector = async (identity, events, { signal }) => {
    const launch = launches.get(identity);
    if (launch === undefined) throw new Error(`There is no identity "${identity}".`);
    const { connect } = await import('../mcp/index');
    return connect(launch, events, {
      signal,
      timeoutMs: options.timeout ?? DEFAULT_TIMEOUT_MS,
      supervisorPath: path.join(__dirname, 'supervisor.js'),
    });
  };
  return { definition, identities: [...overlays.keys()] as [string, ...string[]], connector };
}

async function findDefinition(
  [command, ...args]: readonly string[],
  { url, server, config }: TargetOptions,
): Promise<ServerDefinition> {
  if ([command, url, server ?? config].filter((given) => given !== undefined).length !== 1) {
    throw new Error('Name one server: --url URL, --server NAME, or -- COMMAND. See --help.');
  }
  if (url !== undefined) return adHoc({ transport: 'http', url, headers: {} });
  if (command !== undefined) return adHoc({ transport: 'stdio', command, args, env: {} });
  const { servers } = await loadServers(config);
  const found = servers.find(({ name }) => name === (server ?? (servers.length === 1 ? name : undefined)));
  if (found !== undefined) return found;
  const known =
    servers.length > 0
      ? `The servers are ${servers
          .slice(0, 20)
          .map(({ name }) => `"${name}"`)
          .join(', ')}.`
      : 'No server could be read.';
  throw new Error(
    `${server === undefined ? 'Choose a server with --server.' : `There is no server named "${server}".`} ${known}`,
  );
}

/** The shell has had its turn with these words, so nothing in them is a variable. */
function adHoc(endpoint: Endpoint): ServerDefinition {
  const source = {
    id: 'the command line',
    label: 'the command line',
    folder: process.cwd(),
    dialect: 'literal',
  } as const;
  return { name: nameFor(endpoint), source, endpoint, inputs: [], watch: [] };
}

function variableContext(inputs: ReadonlyMap<string, readonly string[]>): VariableContext {
  return {
    env: process.env,
    home: homedir(),
    input: ({ id, default: fallback }) => {
      const value = inputs.get(id)?.at(-1) ?? fallback;
      return value === undefined
        ? Promise.reject(new Error(`\${input:${id}} has no value. Pass --input ${id}=VALUE.`))
        : Promise.resolve(value);
    },
  };
}

/** Errors here never quote what was typed, since it may be a credential. */
function groupByName(assignments: readonly string[], complaint: string): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const assignment of assignments) {
    const [, name, value] = /^([^=:]+)=(.*)$/s.exec(assignment) ?? [];
    if (name === undefined || value === undefined) throw new Error(complaint);
    groups.set(name, [...(groups.get(name) ?? []), value]);
  }
  return groups;
}

/** An empty value removes the header or variable, and no field at all makes an anonymous identity. */
function parseFields(fields: readonly string[], option: string): Overrides {
  return Object.fromEntries(
    fields.filter(Boolean).map((field) => {
      const [, name, value] = /^\s*([\w-]+)\s*[:=]\s*(.*)$/s.exec(field) ?? [];
      if (name === undefined)
        throw new Error(`${option} needs a name and a value, as in 'Authorization: Bearer …'.`);
      return [name, value || null];
    }),
  );
}
