import type {
  FetchLike,
  OAuthDiscoveryState,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import type { Redactor } from '../../credentials/redactor';

/** Where one identity's sign-in to one server is kept. */
export interface Vault {
  /** Equal for two vaults that hold the same sign-in. */
  readonly id: string;
  read(): PromiseLike<string | undefined>;
  write(value: string): PromiseLike<void>;
  erase(): PromiseLike<void>;
}

/** As it is stored, so a field may be added and never changed. */
export interface Grant {
  redirectUrl: string;
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
  discovery?: OAuthDiscoveryState;
  /** What was asked for. `tokens` says what was given. */
  scope?: string;
  /** The sign-ins that it replaced. Revoking one at once could end this one too, so they wait for Sign Out. */
  earlier?: Grant[];
}

export async function readGrant(vault: Vault, redactor: Redactor): Promise<Grant | undefined> {
  const stored = await vault.read();
  const grant = stored === undefined ? undefined : (JSON.parse(stored) as Grant);
  if (grant !== undefined) noteSecrets(grant, redactor);
  return grant;
}

/** The newest first. */
export function signInsOf({ earlier = [], ...newest }: Grant): Grant[] {
  return [newest, ...earlier];
}

export function noteSecrets({ tokens, client }: Grant, redactor: Redactor): void {
  redactor.add(tokens?.access_token, tokens?.refresh_token, tokens?.id_token, client?.client_secret);
}

/** Who signed in, where a token says. Two sign-ins to one account are one caller, whatever their tokens. */
export function accountOf({ tokens }: Grant): string | undefined {
  for (const token of [tokens?.id_token, tokens?.access_token]) {
    try {
      const payload = Buffer.from(token?.split('.')[1] ?? '', 'base64url').toString();
      const { iss, sub } = JSON.parse(payload) as { iss?: unknown; sub?: unknown };
      if (typeof sub === 'string') return JSON.stringify([iss, sub, tokens?.scope]);
    } catch {
      // It is opaque.
    }
  }
  return tokens?.access_token;
}

/** The SDK would wait for an authorization server for ever. */
export function fetchWithin(timeoutMs: number, signal?: AbortSignal): FetchLike {
  return (url, init) =>
    fetch(url, {
      ...init,
      signal: AbortSignal.any([AbortSignal.timeout(timeoutMs), ...(signal ? [signal] : [])]),
    });
}

/** Why a request to an authorization server came to nothing, to follow the words "the authorization server". */
export function describeOutage(error: unknown, timeoutMs: number): string | undefined {
  if (!(error instanceof Error)) return undefined;
  if (error.name === 'TimeoutError') return `did not answer within ${timeoutMs / 1_000} s`;
  const { code = 'no connection' } = (error.cause ?? {}) as NodeJS.ErrnoException;
  return error instanceof TypeError && error.cause ? `could not be reached (${code})` : undefined;
}
