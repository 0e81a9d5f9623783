import { Command, Option } from 'commander';
import { audit, DEFAULT_READS } from '../audit/audit';
import { Auditor, withoutRules } from '../audit/auditor';
import { redacted, type Report } from '../audit/report';
import { RULES } from '../audit/rules';
import { toMarkdown } from '../view/markdown';
import { collect, formatOption, parseCount, parseDuration } from './options';
import { logTo, print, printJson, redactor, tell } from './output';
import { playRecording } from './playback';
import { reportLines } from './report-text';
import { toSarif } from './sarif';
import { resolveTarget, type TargetOptions, withTargetOptions } from './target';

interface AuditFlags extends TargetOptions {
  readonly format: string;
  readonly failOn: 'error' | 'warning';
  readonly reads: number;
  readonly read?: readonly string[];
  readonly recording?: string;
  readonly wait?: number;
  readonly disable?: readonly string[];
}

const EXAMPLES = `
Examples:
  mcp-cache audit -- node dist/server.js
  mcp-cache audit --server weather --fail-on warning
  mcp-cache audit --url http://localhost:3000/mcp --header 'Authorization: Bearer \${env:TOKEN_A}' \\
    --identity 'other=Authorization: Bearer \${env:TOKEN_B}' --format sarif`;

export function auditCommand(): Command {
  return withTargetOptions(new Command('audit'))
    .description("say what is wrong with a server's caching; it never calls a tool")
    .option(
      '--identity <name=header>',
      "another caller to compare, as 'NAME=PLACE: value', where PLACE is a header, a variable, --option, ?parameter or an input; 'NAME=' is anonymous",
      collect,
    )
    .option('--share <place>', "a place in which every identity is to send the target's own value", collect)
    .option('--reads <count>', 'how many listed resources to read', parseCount, DEFAULT_READS)
    .option('--read <uri>', 'a resource to read as well', collect)
    .option('--wait <duration>', 'how long to listen for notifications (default: 2s)', parseDuration)
    .option('--recording <file>', 'judge a recording, and contact no server')
    .option('--disable <rule>', 'switch a rule off', collect)
    .addOption(formatOption('text', 'json', 'sarif', 'markdown'))
    .addOption(
      new Option('--fail-on <severity>', 'what makes the exit status 1')
        .choices(['error', 'warning'])
        .default('error'),
    )
    .addHelpText('after', EXAMPLES)
    .action(async (words: string[], flags: AuditFlags) => {
      const unknown = flags.disable?.find((name) => !RULES.some(({ id }) => id === name));
      if (unknown !== undefined) throw new Error(`There is no rule named "${unknown}".`);
      const { report, file, line } = await (flags.recording === undefined
        ? auditTarget(words, flags)
        : auditRecording(flags.recording));
      write(withoutRules(report, flags.disable ?? []), flags, file, line);
    });
}

async function auditTarget(
  words: readonly string[],
  flags: AuditFlags,
): Promise<{ report: Report; file?: string; line?: number }> {
  const { definition, ...target } = await resolveTarget(words, flags);
  const report = await audit({
    ...target,
    server: definition.name,
    log: logTo(flags.verbose === true),
    redactor,
    reads: flags.reads,
    uris: flags.read,
    waitMs: flags.wait,
    onProgress: (step) => process.stderr.isTTY && tell(`${step}…`),
  });
  return { report, file: definition.source.file, line: definition.line };
}

async function auditRecording(file: string): ReturnType<typeof auditTarget> {
  const { projection: auditor, reader } = await playRecording(file, Auditor);
  const report = auditor.report(reader.header?.server ?? file);
  const hashed = reader.header?.hasBodies
    ? []
    : [
        'The recording holds hashes for bodies, so items are named by hash, and the order of schema keys is not known.',
      ];
  return {
    report: redacted({ ...report, notes: [...report.notes, ...hashed, ...reader.warnings] }, redactor),
  };
}

function write(report: Report, { format, failOn }: AuditFlags, file?: string, line?: number): void {
  if (format === 'text') print(reportLines(report));
  else if (format === 'markdown') print([toMarkdown(report)]);
  else printJson(format === 'sarif' ? toSarif(report, file, line) : report);
  if (report.findings.some(({ severity }) => severity === 'error' || severity === failOn))
    process.exitCode = 1;
  else if (report.missing?.length)
    throw new Error(
      `The audit is incomplete: it could not get ${report.missing.join(', ')}. The report says why.`,
    );
}
