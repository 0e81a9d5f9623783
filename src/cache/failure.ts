export const FAILURE_KINDS = [
  'network',
  'timeout',
  // A JSON-RPC error, with its `code`.
  'rpc',
  // HTTP 401 or 403.
  'denied',
  'malformed',
  'limit',
  // The server asked for input that we could not give.
  'input',
  'cancelled',
] as const;

export interface Failure {
  readonly kind: (typeof FAILURE_KINDS)[number];
  readonly message: string;
  readonly code?: number;
  /** The OAuth scope that the server asks for, where a new sign-in could get it. */
  readonly neededScope?: string;
}

const INVALID_PARAMS = -32602;
/** What revisions before 2026-07-28 answer for a missing resource. */
const RESOURCE_NOT_FOUND = -32002;

export function isNotFound({ kind, code }: Failure): boolean {
  return kind === 'rpc' && (code === INVALID_PARAMS || code === RESOURCE_NOT_FOUND);
}

export function isOutage({ kind }: Failure): boolean {
  return kind === 'network' || kind === 'timeout' || kind === 'rpc' || kind === 'malformed';
}
