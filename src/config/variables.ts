import path from 'node:path';
import type { InputDefinition, ServerDefinition } from './definition';

/** What variables are resolved against. The editor knows more of them than a command line does. */
export interface VariableContext {
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly home: string;
  input(input: InputDefinition): Promise<string>;
  /** Variables that only the editor knows, such as `config:editor.tabSize`. */
  editorVariable?(name: string, argument: string | undefined): Promise<string | undefined>;
}

const VARIABLE = /\$\{([^{}:]+)(?::([^{}]*))?\}/g;

export function inputsUsedIn(value: unknown): string[] {
  const variables = [...JSON.stringify(value ?? null).matchAll(/\$\{input:([^{}"]*)\}/g)];
  return variables.map(([, id = '']) => id);
}

/** A value is inserted as it is: a `${…}` inside it is not a variable. */
export async function expand(
  text: string,
  definition: ServerDefinition,
  context: VariableContext,
): Promise<string> {
  const values: string[] = [];
  for (const [variable, name = '', argument] of text.matchAll(VARIABLE)) {
    const value = await lookUp(name, argument, definition, context);
    if (value === undefined) {
      const advice = name === 'env' ? 'Set that environment variable' : 'Replace it with a value';
      throw new Error(
        `Cannot resolve ${variable} for "${definition.name}". ${advice}, or edit ${definition.source.label}.`,
      );
    }
    values.push(value);
  }
  return text.replace(VARIABLE, () => values.shift() ?? '');
}

async function lookUp(
  name: string,
  argument: string | undefined,
  { source, inputs }: ServerDefinition,
  context: VariableContext,
): Promise<string | undefined> {
  if (name === 'env' && argument !== undefined) {
    return Object.hasOwn(context.env, argument) ? context.env[argument] : undefined;
  }
  if (name === 'input') {
    const input = inputs.find(({ id }) => id === argument);
    return input && context.input(input);
  }
  if (argument === undefined) {
    if (name === 'userHome') return context.home;
    if (name === 'pathSeparator' || name === '/') return path.sep;
    if (['workspaceFolder', 'workspaceRoot', 'cwd'].includes(name)) return source.folder;
    if (name === 'workspaceFolderBasename') return source.folder && path.basename(source.folder);
  }
  return context.editorVariable?.(name, argument);
}
