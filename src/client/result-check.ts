import { isJsonObject, type JsonObject } from '../cache/json';
import { isList, type Method, METHODS } from '../cache/methods';

/** How a usable result breaks the protocol's schema, apart from its hints. It quotes nothing from the result. */
export function violationIn(
  method: Method,
  result: JsonObject,
  items: readonly unknown[],
  hasHints: boolean,
): string | undefined {
  if (hasHints && result.resultType !== 'complete') {
    return result.resultType === undefined ? 'has no resultType' : 'has an unknown resultType';
  }
  const { nextCursor } = result;
  if (isList(method) && nextCursor !== undefined && typeof nextCursor !== 'string') {
    return `has a nextCursor that is ${nextCursor === null ? 'null, where it must be left out' : 'not a string'}`;
  }
  for (const [index, item] of items.entries()) {
    const lack = isJsonObject(item) ? lackOf(method, item) : 'is not an object';
    if (lack !== undefined) return `has an item (number ${index + 1}) that ${lack}`;
  }
  return undefined;
}

function lackOf(method: Method, item: JsonObject): string | undefined {
  const { idField } = METHODS[method];
  if (idField === undefined) return undefined;
  if (typeof item[idField] !== 'string') return `has no ${idField}`;
  if (method === 'resources/read')
    return typeof (item.text ?? item.blob) === 'string' ? undefined : 'has neither text nor blob';
  if (typeof item.name !== 'string') return 'has no name';
  const hasSchema =
    method !== 'tools/list' || (isJsonObject(item.inputSchema) && item.inputSchema.type === 'object');
  return hasSchema ? undefined : 'has no inputSchema of type "object"';
}
