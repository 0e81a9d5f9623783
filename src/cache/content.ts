import { canonicalJson, isJsonObject, type JsonObject } from './json';
import { type Method, METHODS } from './methods';

export interface ContentChange {
  /** `moved` means the same items, in another order or with their keys in another order. */
  readonly kind: 'same' | 'moved' | 'changed';
  readonly added: readonly string[];
  readonly removed: readonly string[];
  readonly modified: readonly string[];
}

const NOT_CONTENT = new Set(['ttlMs', 'cacheScope', 'nextCursor', 'resultType', '_meta']);

/** A list's items, a read's contents, or discovery's result as a single item. */
export function itemsOf(method: Method, result: JsonObject): readonly unknown[] {
  const { itemsField } = METHODS[method];
  if (itemsField === undefined) {
    return [Object.fromEntries(Object.entries(result).filter(([field]) => !NOT_CONTENT.has(field)))];
  }
  const items = result[itemsField];
  return Array.isArray(items) ? items : [];
}

export function itemId(method: Method, item: unknown): string {
  const { idField } = METHODS[method];
  if (idField === undefined) return method;
  const id = isJsonObject(item) ? item[idField] : undefined;
  return typeof id === 'string' ? id : `(no ${idField})`;
}

export function compareItems(
  method: Method,
  before: readonly unknown[],
  after: readonly unknown[],
): ContentChange {
  const isIdentical = before.length === after.length && before.every((item, index) => item === after[index]);
  if (isIdentical || JSON.stringify(before) === JSON.stringify(after)) {
    return { kind: 'same', added: [], removed: [], modified: [] };
  }
  const old = textById(method, before);
  const current = textById(method, after);
  const added = [...current.keys()].filter((id) => !old.has(id));
  const removed = [...old.keys()].filter((id) => !current.has(id));
  const modified = [...current.keys()].filter((id) => old.has(id) && old.get(id) !== current.get(id));
  const kind = added.length + removed.length + modified.length > 0 ? 'changed' : 'moved';
  return { kind, added, removed, modified };
}

/** Items that share an id are compared together. */
function textById(method: Method, items: readonly unknown[]): Map<string, string> {
  const texts = new Map<string, string>();
  for (const item of items) {
    const id = itemId(method, item);
    texts.set(id, (texts.get(id) ?? '') + canonicalJson(item));
  }
  return texts;
}
