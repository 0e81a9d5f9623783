import { Command, InvalidArgumentError } from 'commander';
import { redacted } from '../audit/report';
import { snippetsFor } from '../audit/snippets';
import { advise, DEFAULT_BUDGET } from '../tuning/advice';
import { Timeline } from '../tuning/timeline';
import { trafficOf } from '../tuning/what-if';
import { subjectLabel } from '../view/labels';
import { duration } from '../view/text';
import { formatOption, parseDuration } from './options';
import { paint, print, printJson, redactor, tell } from './output';
import { playRecording } from './playback';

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
          ...redacted(each, redactor),
          snippets: snippetsFor(each, { ttlMs: each.recommendedTtlMs, cacheScope: each.cacheScope }),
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
