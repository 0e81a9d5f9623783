import * as vscode from 'vscode';
import type { Connector } from '../client/link';
import type { ServerDefinition } from '../config/definition';
import { resolveLaunch } from '../config/launch';
import { implicitInputs } from '../config/parse';
import type { Identities } from './identities';
import { requestTimeoutMs } from './settings';
import { type SavedInputs, variableContext } from './variables';

export interface Services {
  readonly context: vscode.ExtensionContext;
  readonly inputs: SavedInputs;
  readonly identities: Identities;
}

/** The only path from a definition to a running server, and so the one place that checks trust. */
export function createConnector(
  current: () => ServerDefinition,
  { context, inputs, identities }: Services,
): Connector {
  return async (identity, events, { signal, interactive = false }) => {
    const definition = current();
    if (!vscode.workspace.isTrusted && definition.builtIn === undefined) {
      throw new Error(
        'Servers are not started or contacted in Restricted Mode. Trust this workspace to connect.',
      );
    }
    const overlay = identities.overlayFor(definition, identity);
    const launch = await resolveLaunch(
      { ...definition, inputs: [...definition.inputs, ...implicitInputs(overlay)] },
      overlay,
      variableContext(definition.source, inputs, interactive),
    );
    // The SDK is a bundle of its own, which activation does not pay for.
    const { connect } = await import('../mcp/index');
    const supervisorPath = context.asAbsolutePath('dist/supervisor.js');
    return connect(launch, events, { signal, timeoutMs: requestTimeoutMs(), supervisorPath });
  };
}
