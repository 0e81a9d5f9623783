import { isJsonObject } from '../cache/json';

const DEEPEST_LEVEL = 5;

/** Arguments that fit a tool's schema, for the user to edit: the required ones, and those with a default. */
export function exampleFor(schema: unknown, depth = 0): unknown {
  if (!isJsonObject(schema) || depth > DEEPEST_LEVEL) return null;
  const first = (list: unknown): unknown => (Array.isArray(list) ? list[0] : undefined);
  const given = schema.default ?? schema.const ?? first(schema.examples) ?? first(schema.enum);
  if (given !== undefined) return given;
  const alternative = first(schema.anyOf) ?? first(schema.oneOf);
  const type = first(schema.type) ?? schema.type;
  if (type === undefined && alternative !== undefined) return exampleFor(alternative, depth + 1);
  if (type === 'string') return '';
  if (type === 'number' || type === 'integer') return schema.minimum ?? 0;
  if (type === 'boolean') return false;
  if (type === 'array') return [];
  const required: unknown[] = Array.isArray(schema.required) ? schema.required : [];
  return Object.fromEntries(
    Object.entries(isJsonObject(schema.properties) ? schema.properties : {})
      .filter(
        ([name, property]) => required.includes(name) || (isJsonObject(property) && 'default' in property),
      )
      .map(([name, property]) => [name, exampleFor(property, depth + 1)]),
  );
}
