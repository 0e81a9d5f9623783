import { isFresh } from '../../cache/entry';
import {
  NOTIFICATION_NAMES,
  notificationCovering,
  type NotificationMethod,
  RESOURCE_UPDATED,
} from '../../cache/methods';
import type { Session } from '../../client/session';
import { duration } from '../../view/text';
import { CLOCK_STEPS_MS } from '../../view/protocol';
import { askText, flash, pick, required } from '../prompts';
import type { Server } from '../server';
import type { Invocation } from './invocation';
import type { Commands } from './register';
import { injectInto } from './tap';

const STORM_SIZE = 1_000;

export const simulationCommands: Commands = {
  simulateNotification: (invocation) => notify(invocation, 1),
  simulateStorm: (invocation) => notify(invocation, STORM_SIZE),

  async simulateStreamDrop(invocation) {
    const server = await invocation.server();
    server.session.simulate.dropStream(server.session.link(invocation.identity(server)));
  },

  async simulateUnreachable(invocation) {
    const { simulate } = (await invocation.server()).session;
    simulate.setUnreachable(invocation.args.enabled ?? !simulate.unreachable);
  },

  async simulateChangedToken(invocation) {
    const server = await invocation.server();
    changeable(server).simulate.changeToken(invocation.identity(server));
  },

  async simulateRejectedCursor(invocation) {
    const server = await invocation.server();
    const { session } = server;
    const identity = invocation.identity(server);
    const method = await invocation.arg('method', async () => {
      const paged = session.journal.cache.entries
        .select({ identity, page: 2 })
        .map(({ subject }) => subject.method);
      if (paged.length > 1)
        return pick(
          'Which list?',
          paged.map((value) => ({ label: value, value })),
        );
      return paged[0] ?? 'tools/list';
    });
    await invocation.work(`Walking ${method}`, async (options) => {
      await session.connectionOf(identity, options);
      session.simulate.rejectNextCursor(identity, method);
      await session.client.refresh({ identity, subject: { method } }, options);
    });
  },

  async advanceClock(invocation) {
    const server = await invocation.server();
    const ms = await invocation.arg('ms', () => pick('Advance the clock by how much?', clockChoices(server)));
    changeable(server).simulate.advanceClock(ms);
  },
};

async function notify(invocation: Invocation, defaultCount: number): Promise<unknown> {
  const server = await invocation.server();
  const { method: shown, count = defaultCount } = invocation.args;
  const method = await invocation.arg('notification', async (): Promise<NotificationMethod> => {
    const choices = NOTIFICATION_NAMES.map((value) => ({ label: value, value }) as const);
    return (shown && notificationCovering(shown)) ?? pick('Which notification?', choices);
  });
  const uri =
    method === RESOURCE_UPDATED ? await invocation.arg('uri', () => pickReadUri(server)) : undefined;
  const { session, playback } = server.inspection;
  if (playback?.tap) return injectInto(server, playback.tap, { method, uri });
  const link = changeable(server).link(invocation.identity(server));
  await invocation.work('Simulating notifications', ({ signal }) =>
    session.simulate.notify(link, { method, uri, count }, signal),
  );
  if (invocation.interactive)
    flash(`Simulated ${method}${count > 1 ? ` ${count.toLocaleString('en')} times` : ''}`);
}

function changeable({ definition, session }: Server): Session {
  if (definition.recording)
    throw new Error('A recording shows what happened, so nothing can be simulated in it.');
  return session;
}

async function pickReadUri({ session }: Server): Promise<string> {
  const uris = new Set(session.journal.cache.entries.all().flatMap(({ subject }) => subject.uri ?? []));
  const choices = [
    ...[...uris].map((value) => ({ label: value, value })),
    { label: 'Type a URI…', value: undefined },
  ];
  const picked = uris.size > 0 ? await pick('Which resource was updated?', choices) : undefined;
  return picked ?? askText('The URI that was updated', { validateInput: required });
}

function clockChoices({
  session: { journal },
}: Server): { label: string; description?: string; value: number }[] {
  const now = journal.now();
  const timesLeft = journal.cache.entries
    .all()
    .flatMap((entry) => (isFresh(entry, now) ? entry.expiresAt - now : []));
  const steps = CLOCK_STEPS_MS.map((value) => ({ label: duration(value), value }));
  if (timesLeft.length === 0) return steps;
  const soonest = timesLeft.reduce((least, ms) => Math.min(least, ms));
  return [...steps, { label: 'To the next expiry', description: duration(soonest), value: soonest }];
}
