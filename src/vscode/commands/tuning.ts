import { homedir } from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import { redacted } from '../../audit/report';
import { advise, DEFAULT_BUDGET } from '../../tuning/advice';
import { SHORTEST_INTERVAL_MS } from '../../tuning/watch';
import { trafficOf } from '../../tuning/what-if';
import { count, duration } from '../../view/text';
import { reportError } from '../errors';
import { answered, pick } from '../prompts';
import { withoutLinks } from '../safe-text';
import type { Commands } from './register';

const FILTERS = { 'MCP cache recordings': ['jsonl'], 'All files': ['*'] };
const LENGTHS_MS = [60_000, 600_000, 3_600_000, 8 * 3_600_000];
const LOOKS = [30, 120, 600];

export const tuningCommands: Commands = {
  async watch(invocation, { panel }) {
    const server = await invocation.server();
    const identity = invocation.identity(server);
    const { session, inspection } = server;
    await session.connectionOf(identity, invocation);
    const given = invocation.givenSubject();
    const subjects = given
      ? [given]
      : session.journal.cache.entries.select({ identity, page: 1 }).map(({ subject }) => subject);
    const pages = subjects.reduce(
      (sum, subject) => sum + Math.max(1, session.journal.cache.entries.chain(identity, subject).length),
      0,
    );
    const forMs = await invocation.arg('forMs', () =>
      pick(
        'Watch for how long?',
        LENGTHS_MS.map((value) => ({ label: duration(value), value })),
      ),
    );
    const choices = LOOKS.map((looks) => ({
      label: `Every ${duration(forMs / looks)}`,
      description: `at most ${count(looks * pages, 'request')}`,
      value: forMs / looks,
    }));
    const everyMs = await invocation.arg('everyMs', () => pick('Probe how often?', choices));
    if (everyMs < SHORTEST_INTERVAL_MS || everyMs > forMs)
      throw new Error(`"everyMs" must be from ${SHORTEST_INTERVAL_MS} to "forMs".`);

    const watching = inspection.watch({ identity, subjects, forMs, everyMs });
    if (!invocation.interactive) return watching;
    panel.open(server, { view: 'Tuning' });
    return undefined;
  },

  async stopWatching(invocation) {
    (await invocation.server()).inspection.stopWatching();
  },

  async getAdvice(invocation) {
    const {
      inspection: { timeline },
      redactor,
    } = await invocation.server();
    const tracks = [...timeline.tracks.values()].filter(({ latest }) => latest.length > 0);
    const advice = tracks.map((track) => advise(trafficOf(timeline, track), DEFAULT_BUDGET, duration));
    return redacted({ advice }, redactor);
  },

  async saveRecording(invocation) {
    const server = await invocation.server();
    const kinds = [
      {
        label: 'Without bodies',
        description: 'results are hashed, so the file is fit to share',
        value: false,
      },
      { label: 'With bodies', description: 'holds every result, private ones too', value: true },
    ];
    const includeBodies =
      invocation.args.includeBodies ??
      (invocation.interactive && (await pick('What should the recording hold?', kinds)));
    const file = await invocation.arg('file', async () => {
      const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir();
      const defaultUri = vscode.Uri.file(path.join(folder, `${server.name.replace(/[^\w.-]+/g, '-')}.jsonl`));
      return answered(await vscode.window.showSaveDialog({ defaultUri, filters: FILTERS })).fsPath;
    });
    const earlier = server.inspection.record(file, includeBodies, (message) => reportError(message, server));
    if (earlier !== undefined && invocation.interactive)
      void vscode.window.showInformationMessage(withoutLinks(`The earlier recording is now ${earlier}`));
    return { earlier };
  },

  async stopRecording(invocation) {
    (await invocation.server()).inspection.stopRecording();
  },

  async openRecording(invocation, { recordings, registry, panel }) {
    const file = await invocation.arg(
      'file',
      async () => answered((await vscode.window.showOpenDialog({ filters: FILTERS }))?.[0]).fsPath,
    );
    const recording = recordings.open(file);
    await registry.reload();
    const server = registry.servers.find(({ definition }) => definition.recording === recording);
    try {
      await invocation.work(
        `Reading ${path.basename(file)}`,
        async () => server?.inspection.playback?.loaded,
      );
    } catch (error) {
      recordings.close(recording);
      await registry.reload();
      throw error;
    }
    server?.findings.judge();
    panel.open(server);
    return { server: server?.name, warnings: server?.view.playback?.warnings };
  },

  async closeRecording(invocation, { recordings, registry }) {
    const {
      definition: { recording },
      view,
    } = await invocation.server('any');
    if (recording === undefined || view.playback?.isLive)
      throw new Error('Only a recording, or a tap that has ended, can be closed.');
    recordings.close(recording);
    await registry.reload();
  },
};
