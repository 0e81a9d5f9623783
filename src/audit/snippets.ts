import type { Method } from '../cache/methods';
import type { Rule } from './rule';

export interface Snippets {
  readonly typescript: string;
  readonly python: string;
}

/** How to send these hints for one method with the official SDKs. */
export function snippetsFor(method: Method, { ttlMs, cacheScope }: NonNullable<Rule['hints']>): Snippets {
  const ttl = ttlMs.toLocaleString('en').replaceAll(',', '_');
  return {
    typescript: `const server = new McpServer(
  { name: 'my-server', version: '1.0.0' },
  { cacheHints: { '${method}': { ttlMs: ${ttl}, cacheScope: '${cacheScope}' } } },
);`,
    python: `server = MCPServer(
    "my-server",
    cache_hints={"${method}": CacheHint(ttl_ms=${ttl}, scope="${cacheScope}")},
)`,
  };
}
