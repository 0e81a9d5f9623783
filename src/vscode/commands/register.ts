import * as vscode from 'vscode';
import { failureOf } from '../../client/connection';
import { maskUris } from '../../credentials/uris';
import type { Services } from '../connector';
import type { Demo } from '../demo';
import type { Documents } from '../documents';
import { reportError } from '../errors';
import type { InspectorPanel } from '../panel/panel';
import type { Recordings } from '../recordings';
import type { Registry } from '../registry';
import type { TapProvider } from '../tap-provider';
import { Invocation } from './invocation';
import { signInForScope } from './sign-in';

export interface Workbench extends Services {
  readonly registry: Registry;
  readonly panel: InspectorPanel;
  readonly documents: Documents;
  readonly demo: Demo;
  readonly recordings: Recordings;
  readonly taps: TapProvider;
}

export type Command = (invocation: Invocation, workbench: Workbench) => unknown;
export type Commands = Readonly<Record<string, Command>>;

/** A person gets a notification and a script gets a rejection. Results are plain JSON. */
export function registerCommands(commands: Commands, workbench: Workbench): vscode.Disposable[] {
  return Object.entries(commands).map(([id, command]) =>
    vscode.commands.registerCommand(`mcpCache.${id}`, async (argument: unknown) => {
      const invocation: Invocation = new Invocation(workbench.registry, argument, (server, scope) =>
        signInForScope(invocation, server, scope, workbench),
      );
      try {
        return asPlainJson(await command(invocation, workbench));
      } catch (error) {
        const { kind, message } = failureOf(error);
        const redact = invocation.chosenServer?.redactor.redact ?? maskUris;
        // eslint-disable-next-line preserve-caught-error -- the original may quote a credential
        if (!invocation.interactive) throw new Error(redact(message));
        if (kind !== 'cancelled') reportError(message, invocation.chosenServer);
        return undefined;
      }
    }),
  );
}

/** A copy, so that a caller who changes a result cannot change the cache. */
function asPlainJson(value: unknown): unknown {
  return value === undefined ? undefined : JSON.parse(JSON.stringify(value));
}
