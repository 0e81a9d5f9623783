export type JsonObject = Readonly<Record<string, unknown>>;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, member: unknown) =>
    isJsonObject(member)
      ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1)))
      : member,
  );
}

/** Our own words. A setting such as `AUTH_LOG_LEVEL=warning` looks like a credential, and must not rewrite them. */
const FIXED_FIELDS = new Set(
  'format type origin method cause source state kind scope transport protocolVersion rule severity spec clients fix typescript python'.split(
    ' ',
  ),
);

/** A replacer for `JSON.stringify` that redacts every text but the values of our own fixed fields. */
export function redactingFreeText(
  redact: (text: string) => string,
): (key: string, value: unknown) => unknown {
  return (key, value) => {
    const isFixed =
      FIXED_FIELDS.has(key) || (key === 'cacheScope' && (value === 'public' || value === 'private'));
    return typeof value === 'string' && !isFixed ? redact(value) : value;
  };
}
