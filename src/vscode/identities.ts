import * as vscode from 'vscode';
import { isJsonObject, type JsonObject } from '../cache/json';
import { DEFAULT_IDENTITY } from '../cache/keys';
import type { IdentityOverlay, ServerDefinition } from '../config/definition';
import { parseOverlay } from '../config/entry';
import { SECTION } from './settings';

/** Who can talk to a server. */
export class Identities {
  namesFor(definition: ServerDefinition): string[] {
    return [...new Set([DEFAULT_IDENTITY, ...Object.keys(configured(definition))])];
  }

  overlayFor(definition: ServerDefinition, identity: string): IdentityOverlay {
    const overlays = configured(definition);
    try {
      return Object.hasOwn(overlays, identity) ? parseOverlay(overlays[identity]) : {};
    } catch (error) {
      const message = `The identity "${identity}" in ${SECTION}.identities cannot be used: ${(error as Error).message}.`;
      throw new Error(message, { cause: error });
    }
  }
}

function configured({ name, builtIn }: ServerDefinition): JsonObject {
  if (builtIn !== undefined) return builtIn.identities;
  const all = vscode.workspace.getConfiguration(SECTION).get('identities');
  const overlays = isJsonObject(all) ? all[name] : undefined;
  return isJsonObject(overlays) ? overlays : {};
}
