import { Command, InvalidArgumentError } from 'commander';
import { snippetsFor } from '../audit/snippets';
import { Journal } from '../cache/journal';
import { DEFAULT_IDENTITY, type Subject } from '../cache/keys';
import { BodyStore } from '../client/bodies';
import { advertised, Session } from '../client/session';
import { RecordingReader } from '../recording/reader';
import { RecordingWriter } from '../recording/writer';
import { advise, DEFAULT_BUDGET } from '../tuning/advice';
import { Timeline } from '../tuning/timeline';
import { SHORTEST_INTERVAL_MS, watch } from '../tuning/watch';
import { trafficOf } from '../tuning/what-if';
import { subjectLabel } from '../view/labels';
import { count, duration } from '../view/text';
import { collect, formatOption, parseDuration } from './options';
import { logTo, paint, print, printJson, tell } from './output';
import { resolveTarget, type TargetOptions, withTargetOptions } from './target';

interface WatchFlags extends TargetOptions {
  readonly for: number;
  readonly every?: number;
  readonly read?: readonly string[];
  readonly out: string;
  readonly includeBodies?: boolean;
}

const DEFAULT_LOOKS = 60;

/** Plays a recording into a projection, which `attach` makes before the first event. */
export async function playRecording<T>(
  file: string,
  attach: new (journal: Journal, itemsOf: BodyStore['peekItems']) => T,
): Promise<{ projection: T; reader: RecordingReader }> {
  const journal = new Journal((): number => reader.endsAt, false);
  const bodies = new BodyStore(journal);
  const projection = new attach(journal, (body) => bodies.peekItems(body));
  const reader = new RecordingReader(file, journal, bodies);
  await reader.readAll();
  for (const warning of reader.warnings) tell(`${file}: ${warning}`);
  return { projection, reader };
}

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
  const session = new Session({ name, connector, sharesPublic: false, log: logTo(flags.verbose === true) });
  const stop = new AbortController();
  process.once('SIGINT', () => stop.abort());
  try {
    const identity = DEFAULT_IDENTITY;
    await session.connect(identity, { signal: stop.signal });
    const reads = (flags.read ?? []).map((uri): Subject => ({ method: 'resources/read', uri }));
    for (const subject of reads) await session.client.refresh({ identity, subject });
    const {
      journal,
      client: { bodies },
      redact,
    } = session;
    const onError = (message: string): void => stop.abort(new Error(message));
    const writer = new RecordingWriter({
      file: flags.out,
      server: name,
      journal,
      bodies,
      redact,
      includeBodies: flags.includeBodies,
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
    tell(
      `Sent ${count(requests, 'request')}${error === undefined ? '' : ', and the last of them failed'}. Next: mcp-cache advise ${flags.out}`,
    );
  } finally {
    await session.disconnect();
  }
}

export function adviseCommand(): Command {
  return new Command('advise')
    .description('advise a TTL for each result in a recording')
    .argument('<file>', 'a recording from watch, tap or the editor')
    .option('--max-stale <percent>', 'the share of answers that may be stale (default: 1%)', parsePercent)
    .option('--max-delay <duration>', 'the longest that a change may go unseen (default: 5m)', parseDuration)
    .addOption(formatOption('text', 'json'))
    .addHelpText('after', '\nExample:\n  mcp-cache advise watch.jsonl --max-stale 5% --max-delay 1h')
    .action(async (file: string, flags: { maxStale?: number; maxDelay?: number; format: string }) => {
      const { projection: timeline } = await playRecording(file, Timeline);
      const budget = {
        maxStale: flags.maxStale ?? DEFAULT_BUDGET.maxStale,
        maxDelayMs: flags.maxDelay ?? DEFAULT_BUDGET.maxDelayMs,
      };
      const tracks = [...timeline.tracks.values()].filter(({ latest }) => latest.length > 0);
      const advice = tracks
        .map((track) => advise(trafficOf(timeline, track), budget, duration))
        .map((each) => ({
          ...each,
          snippets: snippetsFor(each.method, { ttlMs: each.recommendedTtlMs, cacheScope: each.cacheScope }),
        }));
      if (flags.format === 'json') return printJson({ advice });
      if (advice.length === 0) tell('The recording holds no complete list or read to advise on.');
      for (const each of advice) {
        const headline = `${subjectLabel(each)}: ttlMs ${each.recommendedTtlMs} (${duration(each.recommendedTtlMs)}), where it is now ${each.currentTtlMs}`;
        print([
          paint('bold', headline),
          ...each.assumptions.map((line) => `  ${line}`),
          ...each.snippets.typescript.split('\n').map((line) => paint('dim', `    ${line}`)),
          '',
        ]);
      }
    });
}

function parsePercent(text: string): number {
  const share = /^[\d.]+%$/.test(text) ? parseFloat(text) / 100 : NaN;
  if (!(share >= 0 && share <= 1))
    throw new InvalidArgumentError('Write a percentage with its sign, such as 5%.');
  return share;
}
