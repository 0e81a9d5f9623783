import * as vscode from 'vscode';
import type { ConnectOptions, Connector } from '../client/link';
import type { ServerDefinition } from '../config/definition';
import { digest } from '../config/digest';
import { type Launch, resolveLaunch } from '../config/launch';
import { implicitInputs } from '../config/parse';
import type { DemoProcess } from './demo-process';
import type { Identities } from './identities';
import { requestTimeoutMs } from './settings';
import { type SavedInputs, variableContext } from './variables';

export interface Services {
  readonly context: vscode.ExtensionContext;
  readonly inputs: SavedInputs;
  readonly identities: Identities;
  readonly demoProcess: DemoProcess;
}

export interface SignInVault {
  read(): PromiseLike<string | undefined>;
  write(value: string): PromiseLike<void>;
  erase(): PromiseLike<void>;
}

export function createConnector(current: () => ServerDefinition, services: Services): Connector {
  return async (identity, events, options) => {
    const definition = current();
    // The SDK is a bundle of its own, which activation does not pay for.
    const { connect } = await import('../mcp/index');
    const open: Connector = async (_identity, linkEvents) => {
      const launch = await launchOf(definition, identity, services, options);
      return connect(launch, linkEvents, {
        signal: options.signal,
        timeoutMs: requestTimeoutMs(),
        supervisorPath: services.context.asAbsolutePath('dist/supervisor.js'),
        vault: vaultOf(definition, identity, launch, services),
      });
    };
    return (definition.builtIn ? services.demoProcess.keptAliveBy(open) : open)(identity, events, options);
  };
}

/** The only path from a definition to something that can be started or contacted, and so the one trust check. */
export async function launchOf(
  definition: ServerDefinition,
  identity: string,
  { inputs, identities, demoProcess }: Services,
  { interactive = false }: ConnectOptions,
): Promise<Launch> {
  if (definition.recording !== undefined)
    throw new Error('This is a recording or a tap, so there is no server to ask.');
  if (!vscode.workspace.isTrusted && definition.builtIn === undefined) {
    throw new Error(
      'Servers are not started or contacted in Restricted Mode. Trust this workspace to connect.',
    );
  }
  const overlay = identities.overlayFor(definition, identity);
  const context = variableContext(definition.source, inputs, interactive);
  return resolveLaunch(
    { ...definition, inputs: [...definition.inputs, ...implicitInputs(overlay)] },
    overlay,
    definition.builtIn ? { ...context, editorVariable: () => demoProcess.port() } : context,
  );
}

/** A sign-in belongs to one resolved URL. An identity that sends its own `Authorization` has none. */
export function vaultOf(
  definition: ServerDefinition,
  identity: string,
  launch: Launch,
  { context: { secrets }, identities }: Services,
): SignInVault | undefined {
  if (launch.transport === 'stdio' || 'authorization' in launch.headers) return undefined;
  if (!identities.maySignIn(definition, identity)) return undefined;
  const key = `oauth.${digest([definition.source.id, launch.url, identity])}`;
  return {
    read: () => secrets.get(key),
    write: (value) => secrets.store(key, value),
    erase: () => secrets.delete(key),
  };
}
