import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { DEFAULT_IDENTITY, type Subject, subjectId } from '../../cache/keys';
import { isList, METHOD_NAMES, NOTIFICATION_NAMES } from '../../cache/methods';
import { failureOf } from '../../client/connection';
import type { CallOptions } from '../../client/session';
import { maskUris } from '../../credentials/uris';
import { subjectLabel } from '../../view/labels';
import { VIEW_NAMES } from '../../view/protocol';
import { statusLabel } from '../../view/status';
import { askUser } from '../elicitation';
import { pick } from '../prompts';
import type { Registry } from '../registry';
import { withoutLinks } from '../safe-text';
import type { Server } from '../server';

const MOST_NOTIFICATIONS = 100_000;
/** Work that ends sooner shows no progress, which would only flicker. */
const PROGRESS_DELAY_MS = 400;

const text = z.optional(z.string('must be a string'));
const flag = z.optional(z.boolean('must be true or false'));
const oneOf = <T extends string>(names: readonly T[]): z.ZodMiniOptional<z.ZodMiniType<T>> =>
  z.optional(z.literal(names, `must be one of ${names.join(', ')}`));
const upTo = (most: number): z.ZodMiniOptional<z.ZodMiniType<number>> => {
  // A function, because the first use of a locale takes as long as the rest of activation.
  const message = { error: () => `must be a whole number from 1 to ${most.toLocaleString('en')}` };
  return z.optional(z.int(message).check(z.gte(1, message), z.lte(most, message)));
};

/** Built at the first command, so that activation does not pay for it. */
const argsSchema = z.lazy(() =>
  z.object(
    {
      server: text,
      identity: text,
      method: oneOf(METHOD_NAMES),
      uri: text,
      page: upTo(1_000_000),
      consistent: flag,
      notification: oneOf(NOTIFICATION_NAMES),
      count: upTo(MOST_NOTIFICATIONS),
      ms: z.optional(z.number('must be a number').check(z.gte(0, 'must not be negative'))),
      name: text,
      address: text,
      kind: oneOf(['token', 'anonymous', 'oauth']),
      token: text,
      header: text,
      carrier: text,
      share: z.optional(z.array(z.string(), 'must be a list of places')),
      arguments: z.optional(z.record(z.string(), z.unknown(), 'must be an object')),
      enabled: flag,
      file: text,
      includeBodies: flag,
      forMs: upTo(2 ** 31 - 1),
      everyMs: upTo(2 ** 31 - 1),
      rule: text,
      input: text,
      value: text,
      reads: z.optional(z.int('must be a whole number').check(z.gte(0, 'must not be negative'))),
      view: oneOf(VIEW_NAMES),
      id: text,
      preserveFocus: flag,
    },
    'must be an object',
  ),
);

type Task<T> = (options: CallOptions & { onProgress: (step: string) => void }) => Promise<T>;

export type Args = z.infer<typeof argsSchema>;

/** Arguments that come from a click. Unlike a script's, they leave the command free to ask for the rest. */
export class Gesture {
  constructor(readonly args: Readonly<Record<string, unknown>>) {}
}

/** One run of a command. It gives each argument as passed, or else asks the user for it if it may. */
export class Invocation {
  readonly interactive: boolean;
  readonly args: Args;
  /** The server that the command turned out to be about. */
  chosenServer: Server | undefined;

  constructor(
    private readonly registry: Registry,
    argument: unknown,
    private readonly signInForScope: (server: Server, scope: string) => Promise<void>,
  ) {
    this.interactive = argument == null || argument instanceof Gesture;
    const { data, error } = argsSchema.safeParse(
      argument instanceof Gesture ? argument.args : (argument ?? {}),
    );
    if (data === undefined) {
      const issues = error.issues.map(
        ({ path, message }) => `${path.length > 0 ? `"${path.join('.')}"` : 'The argument'} ${message}.`,
      );
      throw new Error(issues.join(' '));
    }
    this.args = data;
  }

  async arg<Name extends keyof Args>(
    name: Name,
    ask: () => Promise<NonNullable<Args[Name]>>,
  ): Promise<NonNullable<Args[Name]>> {
    const given = this.args[name];
    if (given !== undefined) return given;
    if (!this.interactive) throw new Error(`The argument "${name}" is missing.`);
    return ask();
  }

  /** @param wanted Which servers to offer. If only one of the active ones fits, there is nothing to ask. */
  async server(wanted: 'any' | 'active' = 'active'): Promise<Server> {
    const name = await this.arg('server', async () => {
      const { servers } = this.registry;
      const active = servers.filter((server) => server.isActive || server.definition.recording);
      const offered = wanted === 'active' && active.length > 0 ? active : servers;
      if (offered.length === 0)
        throw new Error('No server is configured. Run Add Server, or Try the Demo Server.');
      if (offered === active && active[0] && active.length === 1) return active[0].name;
      const choices = offered.map(({ name: value, view }) => ({
        label: value,
        description: statusLabel(view),
        detail: view.endpoint,
        value,
      }));
      return pick('Which server?', choices);
    });
    return (this.chosenServer = this.registry.get(name));
  }

  identity(server: Server, named = this.args.identity): string {
    const identity = named ?? (this.interactive ? server.identity : DEFAULT_IDENTITY);
    if (server.identities.includes(identity)) return identity;
    throw new Error(
      `"${server.name}" has no identity "${identity}". It has ${server.identities.join(', ')}.`,
    );
  }

  /** The list or read that the arguments name, if they name one. */
  givenSubject(): Subject | undefined {
    const { uri, page, method = uri === undefined ? undefined : 'resources/read' } = this.args;
    if (page !== undefined && (method === undefined || (page > 1 && !isList(method)))) {
      throw new Error('"page" needs the "method" of a list.');
    }
    if (method === undefined) return undefined;
    if (method !== 'resources/read') return { method };
    if (uri === undefined) throw new Error('resources/read needs a "uri".');
    return { method, uri };
  }

  async subject(server: Server): Promise<Subject> {
    const given = this.givenSubject();
    if (given !== undefined) return given;
    if (!this.interactive) throw new Error('The argument "method" is missing.');
    return pick('Which list or resource?', subjectChoices(server));
  }

  /** Runs work that may be long. If the server wants more scope for it, the user may grant that, once. */
  async work<T>(title: string, task: Task<T>): Promise<T> {
    try {
      return await this.withProgress(title, task);
    } catch (error) {
      const [{ neededScope }, server] = [failureOf(error), this.chosenServer];
      if (neededScope === undefined || server === undefined || !this.interactive) throw error;
      await this.signInForScope(server, neededScope);
      return this.withProgress(title, task);
    }
  }

  /** Progress and a Cancel button show once the work proves to be long. */
  private async withProgress<T>(title: string, task: Task<T>): Promise<T> {
    const abort = new AbortController();
    let report: ((message: string) => void) | undefined;
    const result = task({
      signal: abort.signal,
      interactive: this.interactive,
      elicit: this.interactive ? askUser(this.chosenServer?.name ?? 'The server') : undefined,
      onProgress: (step) => report?.(step),
      onRequest: ({ subject, page }) =>
        report?.(maskUris(subjectLabel(subject)) + (page > 1 ? `, page ${page}` : '')),
    });
    const timer = setTimeout(() => {
      const options = {
        location: vscode.ProgressLocation.Notification,
        title: withoutLinks(title),
        cancellable: true,
      };
      void vscode.window.withProgress(options, (progress, token) => {
        token.onCancellationRequested(() => abort.abort());
        report = (message): void => progress.report({ message: withoutLinks(message) });
        return result.catch(() => undefined);
      });
    }, PROGRESS_DELAY_MS);
    return result.finally(() => clearTimeout(timer));
  }
}

export function subjectChoices({ name, session }: Server): { label: string; value: Subject }[] {
  const subjects = new Map(
    [...session.journal.history.slots.values()].map(({ slot }) => [subjectId(slot.subject), slot.subject]),
  );
  if (subjects.size === 0)
    throw new Error(`Nothing of "${name}" is cached yet. Run Connect to Server first.`);
  return [...subjects.values()].map((value) => ({ label: subjectLabel(value), value }));
}
