import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { once } from 'node:events';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';
import { listenOnHttp, userOf } from './listeners';
import { createModernServer } from './modern';
import { Script } from './script';

/**
 * An MCP server behind a real authorization server, on loopback. Whoever opens its sign-in page is `state.account`.
 * Refresh tokens rotate, and using one twice revokes its grant.
 * @param documents Client ID metadata documents by their URLs, if it is to read those.
 */
export async function startOAuthServer({
  registration = true,
  revocation = true,
  documents = undefined,
} = {}) {
  const script = new Script();
  const state = {
    account: 'account',
    consents: true,
    /** The scopes that the user withholds, and the one that each method needs besides `mcp`. */
    withheld: [] as string[],
    needs: {} as Record<string, string>,
    /** Answers in the token endpoint's place. */
    tokenFault: undefined as ((response) => unknown) | undefined,
    signIns: [] as Record<string, string>[],
    revokedGrants: 0,
    grants: [] as string[],
    tokens: [] as string[],
    expired: new Set<string>(),
  };
  const authorization = createServer().listen(0, '127.0.0.1');
  await once(authorization, 'listening');
  const issuer = `http://127.0.0.1:${authorization.address().port}`;

  const provider = new Provider(issuer, {
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: registration },
      revocation: { enabled: revocation },
      clientIdMetadataDocument: { enabled: documents !== undefined, ack: 'draft-03' },
      resourceIndicators: {
        enabled: true,
        useGrantedResource: () => true,
        getResourceServerInfo: () => ({ scope: 'mcp write' }),
      },
    },
    fetch: async (url) => Response.json(documents[String(url)]),
    scopes: ['mcp', 'write', 'offline_access'],
    rotateRefreshToken: true,
    issueRefreshToken: () => true,
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    ttl: { AccessToken: 600, Grant: 600, Interaction: 600, RefreshToken: 600, Session: 600 },
  });
  provider.on('grant.success', ({ oidc, body }) => {
    state.grants.push(oidc.params.grant_type);
    state.tokens.push(body.access_token, body.refresh_token);
  });
  provider.on('grant.revoked', () => (state.revokedGrants += 1));
  const serveProvider = provider.callback();
  authorization.on('request', async (request, response) => {
    if (request.url === '/token' && state.tokenFault) return state.tokenFault(response);
    if (!request.url.startsWith('/interaction/')) return serveProvider(request, response);
    const { params } = await provider.interactionDetails(request, response);
    const { account: accountId } = state;
    state.signIns.push(params);
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    grant.addResourceScope(params.resource, 'mcp write');
    for (const scope of state.withheld) grant.rejectResourceScope(params.resource, scope);
    const granted = { login: { accountId }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(
      request,
      response,
      state.consents ? granted : { error: 'access_denied' },
    );
  });

  const serveMcp = toNodeHandler(
    createMcpHandler(({ requestInfo }) =>
      createModernServer(script, userOf(requestInfo?.headers.get('authorization')) && 'account'),
    ),
  );
  const listener = await listenOnHttp(script, async (request, response, body, token) => {
    const resource = listener.entry.url;
    if (request.url === '/metadata') {
      return response
        .setHeader('content-type', 'application/json')
        .end(JSON.stringify({ resource, authorization_servers: [issuer] }));
    }
    const found = token && !state.expired.has(token) && (await provider.AccessToken.find(token));
    const needed = state.needs[body?.method];
    if (found && needed && !found.scopes.has(needed))
      return response
        .writeHead(403, { 'www-authenticate': `Bearer error="insufficient_scope", scope="${needed}"` })
        .end();
    if (found) return serveMcp(request, response, body);
    const challenge = `Bearer resource_metadata="${new URL('/metadata', resource)}", scope="mcp"`;
    response.writeHead(401, { 'www-authenticate': challenge }).end();
  });

  return {
    script,
    state,
    entry: listener.entry,
    isLive: async (token: string) =>
      Boolean((await provider.AccessToken.find(token)) ?? (await provider.RefreshToken.find(token))),
    expireTokens: () => state.tokens.forEach((token) => state.expired.add(token)),
    close: async () => {
      authorization.close().closeAllConnections();
      await listener.close();
    },
  };
}
