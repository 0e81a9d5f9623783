import {
  auth,
  type AuthProvider,
  extractWWWAuthenticateParams,
  type OAuthClientMetadata,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
  UnauthorizedError,
} from '@modelcontextprotocol/client';
import { randomUUID } from 'node:crypto';
import { displayName } from '../../package.json';
import type { Redactor } from '../config/secrets';
import { listenForRedirect } from './oauth-redirect';

/** Where one identity's sign-in to one server is kept. */
export interface Vault {
  read(): PromiseLike<string | undefined>;
  write(value: string): PromiseLike<void>;
}

export interface SignInOptions {
  readonly vault: Vault;
  readonly redactor: Redactor;
  readonly signal?: AbortSignal;
  /** For an authorization server that does not let clients register themselves. */
  readonly clientId?: string;
  /** The address at which the user's browser reaches a loopback URL of this machine. */
  expose(url: string): Promise<string>;
  openBrowser(url: URL): Promise<void>;
}

interface Grant {
  redirectUrl: string;
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
  discovery?: OAuthDiscoveryState;
}

/** What the SDK's OAuth flow reads and writes. It stays in memory until the flow has succeeded. */
class GrantProvider implements OAuthClientProvider {
  readonly nonce = randomUUID();
  authorizationUrl: URL | undefined;
  private verifier = '';

  constructor(
    readonly grant: Grant,
    private readonly redactor: Redactor,
  ) {
    this.noteSecrets();
  }

  get redirectUrl(): string {
    return this.grant.redirectUrl;
  }

  get clientMetadata(): OAuthClientMetadata {
    return {
      client_name: displayName,
      application_type: 'native',
      redirect_uris: [this.redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    };
  }

  state = (): string => this.nonce;
  codeVerifier = (): string => this.verifier;
  clientInformation = (): Grant['client'] => this.grant.client;
  tokens = (): Grant['tokens'] => this.grant.tokens;
  discoveryState = (): Grant['discovery'] => this.grant.discovery;
  saveCodeVerifier = (verifier: string): void => void (this.verifier = verifier);
  saveDiscoveryState = (discovery: OAuthDiscoveryState): void => void (this.grant.discovery = discovery);
  redirectToAuthorization = (url: URL): void => void (this.authorizationUrl = url);

  saveClientInformation(client: StoredOAuthClientInformation): void {
    this.grant.client = client;
    this.noteSecrets();
  }

  saveTokens(tokens: StoredOAuthTokens): void {
    this.grant.tokens = tokens;
    this.noteSecrets();
  }

  private noteSecrets(): void {
    const { tokens, client } = this.grant;
    this.redactor.add(tokens?.access_token, tokens?.refresh_token, tokens?.id_token, client?.client_secret);
  }
}

/** Runs the authorization code flow in the user's browser. A connection never starts one by itself. */
export async function signIn(serverUrl: string, options: SignInOptions): Promise<void> {
  const { vault, redactor, clientId, signal } = options;
  const fetchFn: typeof fetch = (url, init) => fetch(url, { ...init, signal });
  const redirect = await listenForRedirect();
  try {
    const grant = {
      redirectUrl: await options.expose(redirect.url),
      ...(clientId && { client: { client_id: clientId } }),
    };
    const provider = new GrantProvider(grant, redactor);
    const challenge = await fetchFn(serverUrl, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: '{}',
    });
    await challenge.body?.cancel();
    const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(challenge);
    const flow = { serverUrl, resourceMetadataUrl, scope, fetchFn };

    await auth(provider, flow).catch((error: unknown) => {
      throw challenge.status === 401 ? error : new Error('the server did not ask for a sign-in');
    });
    const { authorizationUrl } = provider;
    if (!authorizationUrl?.protocol.match(/^https?:$/))
      throw new Error('its sign-in page is not a web address');
    const [answer] = await Promise.all([
      redirect.answerWith(provider.nonce, signal),
      options.openBrowser(authorizationUrl),
    ]);
    const authorizationCode = answer.get('code');
    if (authorizationCode === null)
      throw new Error(answer.get('error_description') ?? answer.get('error') ?? 'no code came back');
    redactor.add(authorizationCode);
    await auth(provider, { ...flow, authorizationCode, iss: answer.get('iss') ?? undefined });
    await vault.write(JSON.stringify(provider.grant));
  } catch (error) {
    signal?.throwIfAborted();
    const cause = redactor.redact((error as Error).message).slice(0, 300);
    // eslint-disable-next-line preserve-caught-error -- the original may quote a credential
    throw new Error(`Signing in failed: ${cause}. If the server has no OAuth, add an identity with a token.`);
  } finally {
    redirect.close();
  }
}

/** Sends a stored sign-in's token, and refreshes it when the server refuses it. Without a sign-in, there is none. */
export async function signedIn(
  vault: Vault,
  redactor: Redactor,
  onToken: (token: string | undefined) => void,
): Promise<AuthProvider | undefined> {
  const load = async (): Promise<GrantProvider | undefined> => {
    const stored = await vault.read();
    return stored === undefined ? undefined : new GrantProvider(JSON.parse(stored) as Grant, redactor);
  };
  let token = (await load())?.tokens()?.access_token;
  onToken(token);
  if (token === undefined) return undefined;

  const refresh = async (serverUrl: URL): Promise<void> => {
    const provider = await load();
    // Another window may have refreshed already, and a refresh token often works only once.
    if (provider?.tokens()?.access_token === token && provider?.tokens()?.refresh_token !== undefined) {
      const result = await auth(provider, { serverUrl }).catch(() => undefined);
      if (result === 'AUTHORIZED') await vault.write(JSON.stringify(provider.grant));
    }
    const latest = provider?.tokens()?.access_token;
    if (latest === undefined || latest === token) throw new UnauthorizedError();
    onToken((token = latest));
  };
  let refreshing: Promise<void> | undefined;
  return {
    token: () => Promise.resolve(token),
    onUnauthorized: ({ serverUrl }) =>
      (refreshing ??= refresh(serverUrl).finally(() => (refreshing = undefined))),
  };
}
