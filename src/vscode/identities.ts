import type * as vscode from 'vscode';
import { isJsonObject, type JsonObject } from '../cache/json';
import { DEFAULT_IDENTITY } from '../cache/keys';
import type { IdentityOverlay, ServerDefinition } from '../config/definition';
import { digest } from '../config/digest';
import { parseOverlay } from '../config/entry';
import { configuredIdentities, SECTION } from './settings';

/** An identity that Add Identity made. Where it needs a token, it names an input in SecretStorage. */
export interface AddedIdentity extends IdentityOverlay {
  readonly oauth?: boolean;
}

/** Who can talk to a server: the definition as written, the identities in the settings, and those added by command. */
export class Identities {
  constructor(private readonly state: vscode.Memento) {}

  namesFor(definition: ServerDefinition): string[] {
    return [...new Set([DEFAULT_IDENTITY, ...Object.keys(this.all(definition))])];
  }

  /** Changes whenever what the identity sends may have. */
  versionOf(definition: ServerDefinition, identity: string): string {
    return JSON.stringify(this.all(definition)[identity] ?? null);
  }

  overlayFor(definition: ServerDefinition, identity: string): IdentityOverlay {
    const overlays = this.all(definition);
    try {
      return Object.hasOwn(overlays, identity) ? parseOverlay(overlays[identity]) : {};
    } catch (error) {
      const message = `The identity "${identity}" in ${SECTION}.identities cannot be used: ${(error as Error).message}.`;
      throw new Error(message, { cause: error });
    }
  }

  maySignIn(definition: ServerDefinition, identity: string): boolean {
    return identity === DEFAULT_IDENTITY || this.added(definition)[identity]?.oauth === true;
  }

  added(definition: ServerDefinition): Readonly<Record<string, AddedIdentity>> {
    return this.state.get(keyOf(definition), {});
  }

  async save(definition: ServerDefinition, name: string, identity: AddedIdentity | undefined): Promise<void> {
    const others = Object.entries(this.added(definition)).filter(([other]) => other !== name);
    await this.state.update(
      keyOf(definition),
      Object.fromEntries(identity ? [...others, [name, identity]] : others),
    );
  }

  /** The id of the input that holds an added identity's token. */
  tokenInputOf(definition: ServerDefinition, name: string): string {
    return `token-${digest([keyOf(definition), name]).slice(0, 16)}`;
  }

  private all(definition: ServerDefinition): JsonObject {
    const configured = definition.builtIn?.identities ?? configuredIdentities()[definition.name];
    return { ...this.added(definition), ...(isJsonObject(configured) && configured) };
  }
}

/** Tied to the address, so that a token never follows a server's name to another host. */
function keyOf({ name, source, endpoint }: ServerDefinition): string {
  return `identities.${digest([source.id, name, endpoint.transport === 'stdio' ? endpoint.command : endpoint.url])}`;
}
