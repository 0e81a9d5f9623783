import { readFile } from 'node:fs/promises';
import type {
  ConfigContents,
  ConfigProblem,
  ConfigSource,
  InputDefinition,
  ServerDefinition,
} from './definition';
import { type ConfigDocument, parseJsonc } from './document';
import { parseEntry, parseInputs } from './entry';
import { inputsUsedIn } from './variables';

const WRAPPER_KEYS = ['servers', 'mcpServers'];

/** A file that does not exist has no servers and no problems. */
export async function readConfig(source: ConfigSource & { file: string }): Promise<ConfigContents> {
  try {
    // Unlike `readFile` with an encoding, this drops a byte-order mark.
    return parseConfig(parseJsonc(new TextDecoder().decode(await readFile(source.file))), source);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const isAbsent = code === 'ENOENT' || code === 'ENOTDIR';
    return {
      servers: [],
      problems: isAbsent ? [] : [{ source, message: `Cannot read the file: ${message}` }],
    };
  }
}

/** Every entry that can be read becomes a server, whatever is wrong with the others. */
export function parseConfig(document: ConfigDocument, source: ConfigSource): ConfigContents {
  const servers: ServerDefinition[] = [];
  const problems: ConfigProblem[] = document.error === undefined ? [] : [{ source, ...document.error }];
  const root = document.value ?? {};
  if (!isObject(root)) {
    return {
      servers,
      problems: problems.length > 0 ? problems : [{ source, line: 1, message: 'Expected a JSON object.' }],
    };
  }

  const inputs = parseInputs(root.inputs);
  const wrappers = WRAPPER_KEYS.filter((key) => root[key] != null);
  for (const key of wrappers.length > 0 ? wrappers : [undefined]) {
    const entries = key === undefined ? bareEntries(root) : root[key];
    if (!isObject(entries)) {
      const line = document.membersAt([]).get(key ?? '')?.line;
      problems.push({ source, line, message: `"${key}" must be an object that maps names to servers.` });
      continue;
    }
    const positions = document.membersAt(key === undefined ? [] : [key]);
    for (const [name, value] of Object.entries(entries)) {
      const { line, isDamaged = false } = positions.get(name) ?? {};
      if (isDamaged) continue;
      try {
        servers.push({ name, source, line, ...parseServer(value, inputs) });
      } catch (error) {
        const message = `Server "${name}" was left out: ${(error as Error).message}.`;
        problems.push({ source, line, server: name, message });
      }
    }
  }
  return { servers, problems };
}

/** A setting has no place to declare inputs, so each one that it uses is asked for as a password. */
export function implicitInputs(setting: unknown): InputDefinition[] {
  return inputsUsedIn(setting).map((id) => ({ id, type: 'promptString', password: true }));
}

function parseServer(
  value: unknown,
  inputs: readonly InputDefinition[],
): Omit<ServerDefinition, 'name' | 'source'> {
  const entry = parseEntry(value);
  const undeclared = inputsUsedIn(entry.endpoint).find((id) => !inputs.some((input) => input.id === id));
  if (undeclared !== undefined)
    throw new Error(`it uses \${input:${undeclared}}, which "inputs" does not declare`);
  return { ...entry, inputs };
}

/** With no wrapper key, a server is whatever looks like one. */
function bareEntries(root: Record<string, unknown>): Record<string, unknown> {
  const looksLikeServer = (value: unknown): boolean =>
    isObject(value) && ['command', 'url', 'type', 'args'].some((field) => field in value);
  return Object.fromEntries(Object.entries(root).filter(([, value]) => looksLikeServer(value)));
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
