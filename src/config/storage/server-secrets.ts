import type { Endpoint, ServerDefinition } from '../definition';
import { digest } from '../digest';
import type { SecretStore, StateStore } from './stores';
import { inputsUsedIn } from '../variables';

/** An answer to an input, or an identity's token. Without `identity`, it is the definition's own. */
export interface SecretName {
  readonly id: string;
  readonly identity?: string;
}

/** Digests of the address that a secret was given for. */
export interface Binding {
  /** As the definition has it. */
  readonly written: string;
  /** Where its variables led, known from the first use on. */
  readonly resolved?: string;
}

export interface Saved extends Binding {
  readonly value: string;
}

export interface GrantVault {
  readonly id: string;
  read(): Promise<string | undefined>;
  write(value: string): PromiseLike<void>;
  erase(): PromiseLike<void>;
}

/** For each input of a source, the servers that used it when version 1's value was first met. */
type Heirs = Readonly<Record<string, readonly string[]>>;

/** Version 1's Add Server named its inputs so, and two names could come out alike. */
const GENERATED_INPUT = /-secret-\d+$/;

/** Keeps each server's secrets apart from those of every other server, identity and workspace. */
export class ServerSecrets {
  constructor(
    private readonly secrets: SecretStore,
    private readonly state: StateStore,
    private readonly workspace: string,
  ) {}

  async read(definition: ServerDefinition, name: SecretName): Promise<Saved | undefined> {
    const stored = await this.secrets.get(this.keyOf(definition, name));
    if (stored !== undefined) return JSON.parse(stored) as Saved;
    const value = this.inherits(definition, name.id)
      ? await this.secrets.get(versionOneKey(definition, name.id))
      : undefined;
    return value === undefined ? undefined : { value, written: writtenAddressOf(definition) };
  }

  async save(
    definition: ServerDefinition,
    name: SecretName,
    value: string,
    resolved?: string,
  ): Promise<void> {
    const saved: Saved = { value, written: writtenAddressOf(definition), resolved };
    await this.secrets.store(this.keyOf(definition, name), JSON.stringify(saved));
  }

  async forget(definition: ServerDefinition, name: SecretName): Promise<void> {
    await this.secrets.delete(this.keyOf(definition, name));
    await this.disinherit(definition, name.id);
  }

  /** A sign-in belongs to one resolved URL. */
  vault(definition: ServerDefinition, identity: string, url: string): GrantVault {
    const id = this.grantPrefixOf(definition, identity) + digest(url);
    const read = async (): Promise<string | undefined> => {
      const own = await this.secrets.get(id);
      const versionOne = `oauth.${digest([definition.source.id, url, identity])}`;
      const inherited = own === undefined ? await this.secrets.get(versionOne) : undefined;
      if (inherited === undefined) return own;
      // Moved and not copied, since a refresh token may work only once.
      await this.secrets.store(id, inherited);
      await this.secrets.delete(versionOne);
      return inherited;
    };
    return this.vaultAt(id, read);
  }

  /** Every sign-in of a server, or of one of its identities, at whichever address. */
  async vaults(definition: ServerDefinition, identity?: string): Promise<GrantVault[]> {
    const keys = await this.keysUnder(this.grantPrefixOf(definition, identity));
    return keys.map((key) => this.vaultAt(key, async () => this.secrets.get(key)));
  }

  async erase(definition: ServerDefinition): Promise<void> {
    for (const key of await this.keysUnder(this.prefixOf(definition))) await this.secrets.delete(key);
    for (const id of Object.keys(this.heirsIn(definition))) await this.disinherit(definition, id);
  }

  /**
   * Version 1 kept one value for each input of a source, for whichever server named it. It now goes only to those
   * that name it when it is first met, at the address that they have then.
   * @param overlaysOf What the identities of a server lay over it.
   */
  async meet(
    definitions: readonly ServerDefinition[],
    overlaysOf: (definition: ServerDefinition) => unknown,
  ): Promise<void> {
    const bySource = new Map<string, Record<string, string[]>>();
    for (const definition of definitions.filter(({ added }) => added === undefined)) {
      const known = this.heirsIn(definition);
      for (const id of new Set(inputsUsedIn([definition.endpoint, overlaysOf(definition)]))) {
        if (Object.hasOwn(known, id)) continue;
        const key = heirsKey(definition);
        const heirs = bySource.get(key) ?? (Object.create(null) as Record<string, string[]>);
        // Of two servers that were given one generated name, the later overwrote the value.
        heirs[id] = [...(GENERATED_INPUT.test(id) ? [] : (heirs[id] ?? [])), heirOf(definition)];
        bySource.set(key, heirs);
      }
    }
    for (const [key, heirs] of bySource)
      await this.state.update(key, { ...this.state.get(key, {}), ...heirs });
  }

  private inherits(definition: ServerDefinition, id: string): boolean {
    const heirs = this.heirsIn(definition);
    return Object.hasOwn(heirs, id) && heirs[id]?.includes(heirOf(definition)) === true;
  }

  private async disinherit(definition: ServerDefinition, id: string): Promise<void> {
    if (!this.inherits(definition, id)) return;
    const heirs = this.heirsIn(definition);
    const others = heirs[id]?.filter((heir) => heir !== heirOf(definition)) ?? [];
    await this.state.update(heirsKey(definition), { ...heirs, [id]: others });
    if (others.length === 0) await this.secrets.delete(versionOneKey(definition, id));
  }

  private heirsIn(definition: ServerDefinition): Heirs {
    return this.state.get<Heirs>(heirsKey(definition), {});
  }

  private vaultAt(id: string, read: GrantVault['read']): GrantVault {
    return {
      id,
      read,
      write: (value) => this.secrets.store(id, value),
      erase: () => this.secrets.delete(id),
    };
  }

  private async keysUnder(prefix: string): Promise<string[]> {
    return (await this.secrets.keys()).filter((key) => key.startsWith(prefix));
  }

  private keyOf(definition: ServerDefinition, { id, identity }: SecretName): string {
    return `${this.prefixOf(definition)}value.${digest([identity, id])}`;
  }

  private grantPrefixOf(definition: ServerDefinition, identity?: string): string {
    return `${this.prefixOf(definition)}grant.${identity === undefined ? '' : `${digest(identity)}.`}`;
  }

  private prefixOf({ added, source, name }: ServerDefinition): string {
    return `server.${added?.id ?? digest([this.workspace, source.id, name])}.`;
  }
}

export function writtenAddressOf({ endpoint }: ServerDefinition): string {
  return digest(
    endpoint.transport === 'stdio' ? [endpoint.command, endpoint.args, endpoint.cwd] : endpoint.url,
  );
}

/** Who gets what is sent to a resolved endpoint. Its own credentials may change, and are no part of that. */
export function resolvedAddressOf(endpoint: Endpoint): string {
  if (endpoint.transport === 'stdio') return digest([endpoint.command, endpoint.cwd]);
  const { protocol, host, pathname } = new URL(endpoint.url);
  return digest([protocol, host || pathname]);
}

function heirOf(definition: ServerDefinition): string {
  return digest([definition.name, writtenAddressOf(definition)]);
}

function heirsKey({ source }: ServerDefinition): string {
  return `heirs.${source.id}`;
}

function versionOneKey({ source }: ServerDefinition, id: string): string {
  return JSON.stringify(['input', source.id, id]);
}
