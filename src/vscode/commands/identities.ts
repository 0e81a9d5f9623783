import * as vscode from 'vscode';
import { DEFAULT_IDENTITY } from '../../cache/keys';
import { LIMITS } from '../../cache/limits';
import type { Endpoint } from '../../config/definition';
import type { HttpLaunch, Launch } from '../../config/launch';
import { credentialNames, maskUrl } from '../../config/secrets';
import { launchOf, type SignInVault, vaultOf } from '../connector';
import { askText, pick, required } from '../prompts';
import type { Server } from '../server';
import type { Invocation } from './invocation';
import type { Commands, Workbench } from './register';

const KINDS = [
  { label: 'Token', description: 'kept in SecretStorage', value: 'token' },
  { label: 'Anonymous', description: 'sends no credential', value: 'anonymous' },
  { label: 'OAuth', description: 'signs in with your browser', value: 'oauth' },
] as const;

export const identityCommands: Commands = {
  async addIdentity(invocation, workbench) {
    const { identities, inputs } = workbench;
    const server = await invocation.server();
    const { definition } = server;
    const { endpoint } = definition;
    const isStdio = endpoint.transport === 'stdio';
    if (!isStdio && maskUrl(endpoint.url) !== endpoint.url) {
      throw new Error('The "url" holds a credential, which every identity would send. Move it to "headers".');
    }
    const name = await askName(invocation, server, Object.keys(identities.added(definition)));
    const kind = await invocation.arg('kind', () =>
      pick('How does it authenticate?', isStdio ? KINDS.slice(0, 2) : KINDS),
    );
    if (isStdio && kind === 'oauth') throw new Error('OAuth is for HTTP servers. This one runs on stdio.');

    // Every credential of the definition is taken away, or the server would still see the default identity.
    const values: Record<string, string | null> = Object.fromEntries(
      credentialNames(endpoint).map((key) => [key, null]),
    );
    if (kind === 'token' || (isStdio && Object.keys(values).length === 0)) {
      const carrier = await carrierOf(invocation, endpoint);
      values[carrier] = null;
      if (kind === 'token') {
        const token = await invocation.arg('token', () =>
          askText(`The token of ${name}`, { password: true, validateInput: required }),
        );
        const input = identities.tokenInputOf(definition, name);
        await inputs.save(definition.source, input, token.trim().replace(/^Bearer +/i, ''));
        values[carrier] = `${carrier.toLowerCase() === 'authorization' ? 'Bearer ' : ''}\${input:${input}}`;
      }
    }
    await identities.save(
      definition,
      name,
      isStdio ? { env: values } : { headers: values, oauth: kind === 'oauth' },
    );
    if (kind === 'oauth') await signIn(invocation, server, name, workbench);
    else await server.session.renewCredential(name);
    if (invocation.interactive) await actAs(invocation, server, name);
  },

  async removeIdentity(invocation, workbench) {
    const { identities, inputs } = workbench;
    const server = await invocation.server();
    const { definition } = server;
    const added = Object.keys(identities.added(definition));
    const name =
      added.length > 0
        ? await invocation.arg('identity', () => pickName('Remove which identity?', added))
        : '';
    if (!added.includes(name))
      throw new Error(
        'Only an identity from Add Identity can be removed here. The others are in the settings.',
      );
    if (identities.maySignIn(definition, name))
      await (await signInOf(invocation, server, name, workbench)).vault.erase();
    await inputs.forget(definition.source, identities.tokenInputOf(definition, name));
    await identities.save(definition, name, undefined);
    server.syncIdentities();
  },

  async switchIdentity(invocation) {
    const server = await invocation.server();
    const name = await invocation.arg('identity', () =>
      pickName('Act as which identity?', server.identities),
    );
    await actAs(invocation, server, invocation.identity(server, name));
  },

  async signIn(invocation, workbench) {
    const server = await invocation.server();
    const identity = invocation.identity(server);
    await signIn(invocation, server, identity, workbench);
    await invocation.work(`Connecting to ${server.name}`, (options) =>
      server.session.connect(identity, options),
    );
  },

  async signOut(invocation, workbench) {
    const server = await invocation.server();
    const identity = invocation.identity(server);
    await (await signInOf(invocation, server, identity, workbench)).vault.erase();
    await server.session.forget(identity);
  },
};

async function actAs(invocation: Invocation, server: Server, identity: string): Promise<void> {
  server.identity = identity;
  if (!server.isActive) return;
  await invocation.work(`Connecting as ${identity}`, (options) => server.session.connect(identity, options));
}

function pickName(question: string, names: readonly string[]): Promise<string> {
  return pick(
    question,
    names.map((value) => ({ label: value, value })),
  );
}

/** The name of an identity that was added before is allowed, and replaces its credential. */
async function askName(invocation: Invocation, server: Server, added: readonly string[]): Promise<string> {
  const problemWith = (name: string): string | undefined => {
    if (added.includes(name)) return undefined;
    if (name === DEFAULT_IDENTITY || server.identities.includes(name)) return `"${name}" is taken.`;
    const isFull = server.identities.length + 1 >= LIMITS.partitionsPerServer;
    return isFull ? `A server has a limit of ${LIMITS.partitionsPerServer} partitions.` : required(name);
  };
  const name = await invocation.arg('name', () =>
    askText('A name for the identity', { validateInput: problemWith }),
  );
  const problem = problemWith(name);
  if (problem !== undefined) throw new Error(problem);
  return name;
}

/** The header or environment variable that carries the credential. */
async function carrierOf(invocation: Invocation, endpoint: Endpoint): Promise<string> {
  const [known] = credentialNames(endpoint);
  if (endpoint.transport !== 'stdio') return invocation.args.carrier ?? known ?? 'Authorization';
  if (!invocation.interactive && known !== undefined) return invocation.args.carrier ?? known;
  return invocation.arg('carrier', () =>
    askText('The environment variable that holds the credential', { value: known, validateInput: required }),
  );
}

async function signInOf(
  { interactive }: Invocation,
  { definition }: Server,
  identity: string,
  workbench: Workbench,
): Promise<{ launch: HttpLaunch & Launch; vault: SignInVault }> {
  const launch = definition.builtIn
    ? undefined
    : await launchOf(definition, identity, workbench, { interactive });
  const vault = launch && vaultOf(definition, identity, launch, workbench);
  if (launch && vault && launch.transport !== 'stdio') return { launch, vault };
  throw new Error(
    `"${identity}" does not use OAuth here. For an HTTP server, run Add Identity and choose OAuth.`,
  );
}

async function signIn(
  invocation: Invocation,
  server: Server,
  identity: string,
  workbench: Workbench,
): Promise<void> {
  const { launch, vault } = await signInOf(invocation, server, identity, workbench);
  const mcp = await import('../../mcp/index');
  await invocation.work(`Signing in to ${server.name} in your browser`, ({ signal }) =>
    mcp.signIn(launch.url, {
      vault,
      signal,
      redactor: launch.redactor,
      clientId: server.definition.oauthClientId,
      expose: async (url) => (await vscode.env.asExternalUri(vscode.Uri.parse(url))).toString(true),
      // A `Uri` would decode the query, and so break a redirect address that has escapes of its own.
      openBrowser: async (url) => void (await vscode.env.openExternal(url.href as unknown as vscode.Uri)),
    }),
  );
  await server.session.renewCredential(identity);
}
