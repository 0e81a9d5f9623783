/** Node, uv and Docker read variables from a file that is named among their arguments. */
import path from 'node:path';
import type { Overrides } from './definition';
import { readEnvFile, type ResolvedEndpoint, type ResolvedStdio } from './resolve';

const OPTION = /^--env-file(?:-if-exists)?(?:=(.+))?$/s;
const CONTAINER_RUNNER = /(^|[\\/])(docker|podman)(\.exe)?$/;

/** What those files hold. One that cannot be read is for the program itself to complain of. */
export async function variablesInOptions(endpoint: ResolvedEndpoint): Promise<Overrides> {
  if (endpoint.transport !== 'stdio') return {};
  const files = endpoint.args.flatMap((arg, index) => {
    const [option, file = endpoint.args[index + 1]] = OPTION.exec(arg) ?? [];
    return option && file ? path.resolve(endpoint.cwd, file) : [];
  });
  const contents = await Promise.all(files.map((file) => readEnvFile(file).catch(() => ({}))));
  return Object.assign({}, ...contents) as Overrides;
}

/** Takes the files' variables out of `env` again where they are as the program will read them. */
export function leavingToFiles(
  endpoint: ResolvedStdio,
  inFiles: Overrides,
  declared: Overrides,
): ResolvedStdio {
  const isOurs = ([name, value]: [string, string | null]): boolean =>
    name in declared || value !== inFiles[name];
  return { ...endpoint, env: Object.fromEntries(Object.entries(endpoint.env).filter(isOurs)) };
}

/** For another identity. Only a variable that is set, even to nothing, overrules a file's. */
export function overrulingFiles(endpoint: ResolvedStdio, inFiles: Overrides): ResolvedStdio {
  const names = Object.keys(inFiles).filter((name) => name in endpoint.env);
  const env = {
    ...endpoint.env,
    ...Object.fromEntries(names.map((name) => [name, endpoint.env[name] ?? ''])),
  };
  const passed = CONTAINER_RUNNER.test(endpoint.command) ? names.flatMap((name) => ['-e', name]) : [];
  const at = endpoint.args.findIndex((arg) => OPTION.test(arg));
  return { ...endpoint, env, args: endpoint.args.toSpliced(at, 0, ...passed) };
}
