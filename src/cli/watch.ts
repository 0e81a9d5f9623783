import { Command } from 'commander';
import { DEFAULT_IDENTITY, type Subject } from '../cache/keys';
import { advertised, Session } from '../client/session';
import { findRun } from '../recording/files';
import { RecordingWriter } from '../recording/writer';
import { SHORTEST_INTERVAL_MS, watch } from '../tuning/watch';
import { subjectLabel } from '../view/labels';
import { count, duration } from '../view/text';
import { collect, parseDuration } from './options';
import { logTo, redactor, tell } from './output';
import { resolveTarget, type TargetOptions, withTargetOptions } from './target';

interface WatchFlags extends TargetOptions {
  readonly for: number;
  readonly every?: number;
  readonly read?: readonly string[];
  readonly out: string;
  readonly includeBodies?: boolean;
}

const DEFAULT_LOOKS = 60;

export function watchCommand(): Command {
  return withTargetOptions(new Command('watch'))
    .description('probe a server for a while, and record how its results change')
    .requiredOption('--for <duration>', 'how long to watch', parseDuration)
    .option(
      '--every <duration>',
      `how often to probe (default: ${DEFAULT_LOOKS} times in all)`,
      parseDuration,
    )
    .option('--read <uri>', 'a resource to watch, besides the lists', collect)
    .requiredOption('--out <file>', 'the recording to write')
    .option('--include-bodies', 'record the results themselves, and not only their hashes')
    .addHelpText(
      'after',
      '\nExample:\n  mcp-cache watch --for 10m --every 5s --out watch.jsonl -- node dist/server.js',
    )
    .action(runWatch);
}

async function runWatch(words: string[], flags: WatchFlags): Promise<void> {
  const { for: forMs, every: everyMs = Math.max(forMs / DEFAULT_LOOKS, SHORTEST_INTERVAL_MS) } = flags;
  if (everyMs < SHORTEST_INTERVAL_MS || everyMs > forMs)
    throw new Error(`--every must be between ${SHORTEST_INTERVAL_MS}ms and the value of --for.`);
  const {
    definition: { name },
    connector,
  } = await resolveTarget(words, flags);
  const session = new Session({
    name,
    connector,
    sharesPublic: false,
    redactor,
    log: logTo(flags.verbose === true),
  });
  const stop = new AbortController();
  process.once('SIGINT', () => stop.abort());
  try {
    const identity = DEFAULT_IDENTITY;
    for (const uri of flags.read ?? []) redactor.addUri(uri);
    await session.connect(identity, { signal: stop.signal });
    const reads = (flags.read ?? []).map((uri): Subject => ({ method: 'resources/read', uri }));
    for (const subject of reads) await session.client.refresh({ identity, subject });
    const {
      journal,
      client: { bodies },
    } = session;
    const onError = (message: string): void => stop.abort(new Error(message));
    const writer = new RecordingWriter({
      file: flags.out,
      server: name,
      journal,
      bodies,
      redactor,
      includeBodies: flags.includeBodies,
      beginsAt: ({ type }) => type === 'probe',
      onSetAside: (earlier) => tell(`The earlier recording is now ${earlier}`),
      onError,
    });

    const lists = advertised(await session.connectionOf(identity, {})).filter(
      (subject) => journal.cache.entries.chain(identity, subject).length > 0,
    );
    for (const { slot, records } of journal.history.slots.values()) {
      const last = records.at(-1);
      if (last?.cause === 'refetch-failed')
        tell(`${subjectLabel(slot.subject)} could not be fetched. ${last.detail}`);
    }
    if (lists.every(({ method }) => method === 'server/discover') && reads.length === 0)
      throw new Error('There is no list or resource to watch.');
    let told: string | undefined;
    const { requests, error } = await watch(
      session,
      { identity, subjects: [...lists, ...reads], forMs, everyMs },
      stop.signal,
      (progress) => {
        const news =
          progress.error ??
          `Watching for ${duration(forMs)}, every ${duration(everyMs)}: at most ${count(progress.budget, 'request')}.`;
        if (news !== told && (told === undefined || progress.error)) tell((told = news));
      },
    );
    writer.close();
    if (stop.signal.reason instanceof Error && stop.signal.reason.name !== 'AbortError')
      throw stop.signal.reason;
    if (!writer.hasBegun) throw new Error(`No probe was answered, so nothing was recorded in ${flags.out}.`);
    const file = findRun(flags.out, writer.run) ?? flags.out;
    tell(
      `Sent ${count(requests, 'request')}${error === undefined ? '' : ', and the last of them failed'}. Next: mcp-cache advise ${file}`,
    );
  } finally {
    await session.disconnect();
  }
}
