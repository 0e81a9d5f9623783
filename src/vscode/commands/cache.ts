import * as vscode from 'vscode';
import type { Subject } from '../../cache/keys';
import { METHODS } from '../../cache/methods';
import type { AccessResult } from '../../client/caching-client';
import { compareWithServer } from '../../client/compare';
import { subjectLabel } from '../../view/labels';
import { metricsOf } from '../../view/metrics';
import { entryRows } from '../../view/rows';
import { count } from '../../view/text';
import { reportError } from '../errors';
import { flash, pick } from '../prompts';
import { withoutLinks } from '../safe-text';
import type { Server } from '../server';
import { type Invocation, subjectChoices } from './invocation';
import { pickUri } from './pick-uri';
import type { Commands } from './register';

const SOURCE_LABELS = { cache: 'from the cache', server: 'from the server', stale: 'stale, from the cache' };

export const cacheCommands: Commands = {
  async access(invocation) {
    const server = await invocation.server();
    return access(invocation, server, await invocation.subject(server));
  },

  async accessConsistent(invocation) {
    const server = await invocation.server();
    return access(invocation, server, await invocation.subject(server), true);
  },

  async compare(invocation, { documents }) {
    const server = await invocation.server();
    const identity = invocation.identity(server);
    const subject = await invocation.subject(server);
    const { cached, current, ...comparison } = await invocation.work(
      `Comparing with ${server.name}`,
      (options) => compareWithServer(server.session, identity, subject, options),
    );
    const label = subjectLabel(subject);
    if (invocation.interactive && comparison.kind === 'same') {
      void vscode.window.showInformationMessage(withoutLinks(`The cached ${label} matches the server.`));
    } else if (invocation.interactive) {
      await documents.diff(
        `${label} (cached, ${comparison.fresh ? 'still fresh' : 'stale'} ↔ server)`,
        cached,
        current,
      );
    }
    return comparison;
  },

  async readResource(invocation, { panel }) {
    const server = await invocation.server();
    const identity = invocation.identity(server);
    const subject: Subject = {
      method: 'resources/read',
      uri: await invocation.arg('uri', () => pickUri(server, identity)),
    };
    const result = await access(invocation, server, subject);
    if (invocation.interactive) panel.open(server, { id: server.rowIdOf(identity, subject) });
    return result;
  },

  async refetch(invocation) {
    const server = await invocation.server();
    const identity = invocation.identity(server);
    const mayAsk = invocation.interactive && invocation.args.server === undefined;
    const subject = mayAsk
      ? await pick('Refetch what?', [{ label: 'Everything', value: undefined }, ...subjectChoices(server)])
      : invocation.givenSubject();
    const selector = { ...subject, page: invocation.args.page, identity };
    await invocation.work(`Refetching from ${server.name}`, (options) =>
      server.session.refetch(selector, options),
    );
  },

  async clearCache(invocation) {
    (await invocation.server()).sessionIfStarted?.clear();
  },

  async openBody(invocation, { documents }) {
    const server = await invocation.server();
    const subject = await invocation.subject(server);
    const pages = server.session.journal.cache.entries.chain(invocation.identity(server), subject);
    const page =
      invocation.interactive && invocation.args.page === undefined && pages.length > 1
        ? await pick(
            'Which page?',
            pages.map(({ page: value }) => ({ label: `page ${value}`, value })),
          )
        : (invocation.args.page ?? 1);
    const shown = server.session.journal.history.slots.get(invocation.args.id ?? '')?.slot;
    const entry = (shown && server.session.journal.cache.entries.at(shown)) ?? pages[page - 1];
    if (entry === undefined) throw new Error(`${subjectLabel(subject)} has no such entry in the cache.`);
    await documents.openBody(server, entry, entry.body);
  },

  async getEntries(invocation) {
    const { name, sessionIfStarted: session } = await invocation.server();
    return session ? entryRows(name, session.journal, session.journal.now()) : [];
  },

  async getMetrics(invocation) {
    return metricsOf((await invocation.server()).session.journal);
  },
};

async function access(
  invocation: Invocation,
  server: Server,
  subject: Subject,
  consistent = invocation.args.consistent,
): Promise<AccessResult> {
  const request = { identity: invocation.identity(server), subject, consistent };
  const result = await invocation.work(`Accessing ${server.name}`, (options) =>
    server.session.access(request, options),
  );
  if (invocation.interactive) {
    const { items, source, error, problem } = result;
    flash(
      `${subjectLabel(subject)}: ${count(items.length, METHODS[subject.method].noun)} ${SOURCE_LABELS[source]}`,
    );
    if (error !== undefined) reportError(`Served stale. ${error}`, server);
    else if (problem !== undefined) reportError(problem, server);
    else if (consistent && !result.consistent)
      reportError('The list changed during each of three walks, so this is no consistent snapshot.', server);
  }
  return result;
}
