import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import * as toml from 'smol-toml';

/** A config file's data, with the positions that messages need. */
export interface ConfigDocument {
  readonly value: unknown;
  readonly error?: { readonly line?: number; readonly message: string };
  /** The line of each member of the object at a path, and whether a syntax error lies inside it. */
  membersAt(path: readonly string[]): Map<string, { line: number; isDamaged: boolean }>;
}

/** For values that come parsed, such as settings. */
export function documentOf(value: unknown): ConfigDocument {
  return { value, membersAt: () => new Map() };
}

export function parseJsonc(text: string): ConfigDocument {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const lineAt = lineFinder(text);
  const [error] = errors;
  return {
    value: root && getNodeValue(root),
    error: error && { line: lineAt(error.offset), message: describe(error, text) },
    membersAt: (path) => {
      const members = path.reduce(memberValue, root)?.children ?? [];
      return new Map(
        members.map((member) => [
          String(member.children?.[0]?.value),
          { line: lineAt(member.offset), isDamaged: errors.some((found) => damages(found, member, text)) },
        ]),
      );
    },
  };
}

/** A syntax error in TOML loses the whole file, because its parser does not recover. */
export function parseToml(text: string): ConfigDocument {
  const membersAt: ConfigDocument['membersAt'] = ([key]) => {
    const lineAt = lineFinder(text);
    const tables = [...text.matchAll(/^[ \t]*\[\s*(\w+)\.(?:"([^"]*)"|'([^']*)'|([\w-]+))/gm)].filter(
      ([, table]) => table === key,
    );
    return new Map(
      tables
        .reverse()
        .map((match) => [
          match[2] ?? match[3] ?? match[4] ?? '',
          { line: lineAt(match.index), isDamaged: false },
        ]),
    );
  };
  try {
    return { value: toml.parse(text), membersAt };
  } catch (error) {
    // The rest of the message quotes the file, and so perhaps a credential.
    const { line, message } = error as toml.TomlError;
    return { value: undefined, membersAt, error: { line, message: `${message.split('\n')[0]}.` } };
  }
}

function memberValue(parent: Node | undefined, key: string): Node | undefined {
  return parent?.children?.findLast((member) => member.children?.[0]?.value === key)?.children?.[1];
}

/** The parser recovers from errors, and what it makes of the damaged part must never be run. */
function damages({ offset }: ParseError, member: Node, text: string): boolean {
  const end = member.offset + member.length;
  return offset > member.offset && (offset < end || (offset === end && isCutOff(member, text)));
}

function isCutOff(member: Node, text: string): boolean {
  const value = member.children?.[1];
  if (value === undefined) return true;
  const errors: ParseError[] = [];
  parseTree(text.slice(value.offset, value.offset + value.length), errors, { allowTrailingComma: true });
  return errors.length > 0;
}

function describe({ error, offset }: ParseError, text: string): string {
  if (offset >= text.trimEnd().length) return 'The file ends before its JSON does. Close the open brackets.';
  const cause = printParseErrorCode(error).replace(/(?<=.)[A-Z]/g, ' $&');
  return `The JSON is not valid here: ${cause.toLowerCase()}.`;
}

function lineFinder(text: string): (offset: number) => number {
  const breaks = [...text.trimEnd().matchAll(/\r\n?|\n/g)].map(({ index }) => index);
  return (offset) => {
    let [low, high] = [0, breaks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((breaks[middle] ?? Infinity) < offset) low = middle + 1;
      else high = middle;
    }
    return low + 1;
  };
}
