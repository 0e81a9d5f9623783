import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { parseEnv } from 'node:util';
import type {
  Dialect,
  HttpEndpoint,
  IdentityOverlay,
  Overrides,
  ServerDefinition,
  StdioEndpoint,
} from './definition';
import { utf8 } from './parse';
import { Redactor, secretsIn } from './secrets';
import { expand, type VariableContext } from './variables';

/** `env` holds only what differs from this process's environment. */
export type StdioLaunch = Omit<StdioEndpoint, 'envFile'> & { readonly cwd: string };
export type HttpLaunch = HttpEndpoint & { readonly headers: Readonly<Record<string, string>> };

/** An endpoint with every variable resolved. It holds credentials, so it is never shown or stored. */
export type Launch = (StdioLaunch | HttpLaunch) & { readonly redactor: Redactor };

/** Without a dialect, it uses that of the definition's file. */
type Expand = (text: string, dialect?: Dialect) => Promise<string>;

/** Resolves a definition the way VS Code does when it starts a server. */
export async function resolveLaunch(
  definition: ServerDefinition,
  overlay: IdentityOverlay,
  context: VariableContext,
): Promise<Launch> {
  const { name, endpoint, source, unsupportedField } = definition;
  if (unsupportedField !== undefined) {
    throw new Error(
      `"${name}" sets "${unsupportedField}", which the inspector cannot honour. Remove it to connect.`,
    );
  }
  const redactor = new Redactor();
  const answers = new Map<string, string>();
  const expandText: Expand = (text, dialect = source.dialect ?? 'vscode') =>
    expand(text, dialect, definition, {
      ...context,
      input: async (input) => {
        const answer = answers.get(input.id) ?? (await context.input(input));
        answers.set(input.id, answer);
        if (input.password === true) redactor.add(answer);
        return answer;
      },
    });
  const launch =
    endpoint.transport === 'stdio'
      ? await resolveStdio(endpoint, overlay, source.folder ?? context.home, context, expandText)
      : await resolveHttp(endpoint, overlay, expandText);
  redactor.add(...secretsIn(launch));
  // A server inherits our environment, and may print a credential from it.
  if (launch.transport === 'stdio') redactor.add(...secretsIn({ ...launch, env: context.env as Overrides }));
  return { ...launch, redactor };
}

async function resolveStdio(
  endpoint: StdioEndpoint,
  overlay: IdentityOverlay,
  base: string,
  { home, env: inherited }: VariableContext,
  expandText: Expand,
): Promise<StdioLaunch> {
  const expandPath = async (text: string): Promise<string> =>
    /^~($|[\\/])/.test(text) ? home + (await expandText(text.slice(1))) : expandText(text);
  const command = await expandPath(endpoint.command);
  const args: string[] = [];
  for (const arg of endpoint.args) args.push(await expandPath(arg));
  const cwd = path.resolve(base, await expandPath(endpoint.cwd ?? '.'));

  const fromFile = endpoint.envFile
    ? await readEnvFile(path.resolve(base, await expandPath(endpoint.envFile)))
    : {};
  const env = { ...fromFile, ...(await layer(endpoint.env, overlay.env ?? {}, expandText)) };
  for (const [variable, value] of Object.entries(env)) {
    if (variable.toUpperCase() === 'PATH' && value !== null && inherited.PATH) {
      env[variable] = inherited.PATH + path.delimiter + value;
    }
  }
  return { transport: 'stdio', command, args, cwd, env };
}

async function resolveHttp(
  endpoint: HttpEndpoint,
  overlay: IdentityOverlay,
  expandText: Expand,
): Promise<HttpLaunch> {
  const url = (await expandText(endpoint.url)).trim();
  if (!/^(https?|unix|pipe):\/\//i.test(url) || !URL.canParse(url)) {
    throw new Error('The "url" is not a valid address. It should begin with http:// or https://.');
  }
  const lowered = (...all: (Overrides | undefined)[]): Overrides =>
    Object.fromEntries(
      all
        .flatMap((headers) => Object.entries(headers ?? {}))
        .map(([header, value]) => [header.toLowerCase(), value]),
    );
  const merged = await layer(
    lowered(endpoint.headers),
    lowered(endpoint.envHeaders, overlay.headers),
    expandText,
  );
  const headers: Record<string, string> = {};
  for (const [header, value] of Object.entries(merged)) {
    if (value === null) continue;
    // Left to `fetch`, this check would quote the value in its error.
    if (/[^\t\x20-\x7e\x80-\xff]/.test(value.trim())) {
      throw new Error(
        `The header "${header}" holds a character that HTTP does not allow, such as a line break.`,
      );
    }
    headers[header] = value.trim();
  }
  return { transport: endpoint.transport, url, headers };
}

/** What is laid over a definition is in our own dialect. Values go one at a time, since each may ask the user. */
async function layer(
  own: Overrides,
  over: Overrides,
  expandText: Expand,
): Promise<Record<string, string | null>> {
  const expanded: [string, string | null][] = [];
  for (const [name, value] of Object.entries({ ...own, ...over })) {
    expanded.push([
      name,
      value && (await expandText(value, Object.hasOwn(over, name) ? 'vscode' : undefined)),
    ]);
  }
  return Object.fromEntries(expanded);
}

async function readEnvFile(file: string): Promise<Overrides> {
  try {
    return parseEnv(utf8.decode(await readFile(file))) as Overrides;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new Error(
      `Cannot read the envFile ${file} (${code}). Save it there as UTF-8, or remove "envFile".`,
      { cause: error },
    );
  }
}
