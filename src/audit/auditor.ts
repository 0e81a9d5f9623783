import type { BodyId, Millis } from '../cache/entry';
import type { Journal } from '../cache/journal';
import { isList, METHOD_NAMES } from '../cache/methods';
import { Evidence, type SubjectEvidence } from './evidence';
import { type Finding, type Report, toFindings } from './report';
import { type Hit, NOTIFICATION_GRACE_MS, type Rule } from './rule';
import { RULES } from './rules';

type RuleHit = readonly [Rule, Hit];

/** Judges a journal as it grows: live traffic, an audit's probes, or a recording. */
export class Auditor {
  evidence: Evidence;

  private readonly hits = new Map<SubjectEvidence, RuleHit[]>();
  /** Subjects to judge again, with the time until which a verdict on each may still turn. */
  private readonly unsettled = new Map<SubjectEvidence, Millis>();
  private judgedRules = '';

  constructor(
    private readonly journal: Journal,
    private readonly itemsOf: (body: BodyId) => readonly unknown[] | undefined,
  ) {
    this.evidence = new Evidence(itemsOf);
    journal.subscribe((event, effect) => {
      for (const about of this.evidence.apply(event, effect, journal.cache)) this.reconsider(about, event.at);
    });
  }

  get isSettled(): boolean {
    return this.unsettled.size === 0;
  }

  /** A server that was restarted may have been put right, so what it did before no longer counts. */
  reset(): void {
    this.evidence = new Evidence(this.itemsOf);
    this.hits.clear();
    this.unsettled.clear();
  }

  reconsider(about: SubjectEvidence, at: Millis = this.journal.now()): void {
    this.unsettled.set(about, at + NOTIFICATION_GRACE_MS);
    // The two lists share a notification, so each is evidence about the other.
    const resources =
      about.subject.method === 'resources/templates/list' && this.evidence.find('resources/list');
    if (resources) this.reconsider(resources, at);
  }

  findings(): Finding[] {
    const now = this.journal.now();
    const { evidence } = this;
    const rules = RULES.filter((rule) => rule.unchecked?.(evidence) === undefined);
    const ruleIds = rules.map(({ id }) => id).join();
    const due = ruleIds === this.judgedRules ? this.unsettled.keys() : evidence.subjects.values();
    this.judgedRules = ruleIds;
    const judge = (check: (rule: Rule) => Hit[] | undefined): RuleHit[] =>
      rules.flatMap((rule) => check(rule)?.map((hit) => [rule, hit] as const) ?? []);

    for (const about of due) {
      const hits = judge((rule) => rule.checkSubject?.(about, evidence, now));
      if (hits.length > 0) this.hits.set(about, hits);
      else this.hits.delete(about);
      if ((this.unsettled.get(about) ?? 0) < now) this.unsettled.delete(about);
    }
    return toFindings([
      ...[...this.hits.values()].flat(),
      ...judge((rule) => rule.checkServer?.(evidence, now)),
    ]);
  }

  /** @param identity Whose pages the report lists. */
  report(server: string, identity = this.evidence.firstIdentity): Report {
    const { evidence } = this;
    const findings = this.findings();
    const applicable = RULES.filter(({ id }) => evidence.host.isTapped || !id.startsWith('host-'));
    const notChecked = applicable.flatMap(({ id, unchecked }) => {
      const reason = unchecked?.(evidence);
      return reason === undefined ? [] : { what: id, reason };
    });
    const unsettled = new Set([...findings.map(({ rule }) => rule), ...notChecked.map(({ what }) => what)]);
    const passed = applicable.map(({ id }) => id).filter((id) => !unsettled.has(id));
    const entries = [...evidence.subjects.values()]
      .sort((a, b) => METHOD_NAMES.indexOf(a.subject.method) - METHOD_NAMES.indexOf(b.subject.method))
      .flatMap(
        ({ latest, snapshots }) =>
          snapshots.get(identity)?.at(-1)?.pages ??
          [...latest.values()].filter(({ fetchedBy }) => fetchedBy === identity),
      )
      .map(({ subject, page, itemCount, sent }) => ({
        ...subject,
        page: isList(subject.method) ? page : undefined,
        itemCount,
        sent,
      }));
    const notes = passed.includes('public-varies')
      ? ['Equal results for the identities compared do not prove that public is safe for every caller.']
      : [];
    return {
      server,
      protocolVersion: evidence.connection?.protocolVersion ?? 'unknown',
      entries,
      findings,
      passed,
      notChecked,
      notes,
    };
  }
}

export function withoutRules(report: Report, disabled: readonly string[]): Report {
  const off = RULES.map(({ id }) => id).filter((id) => disabled.includes(id));
  return {
    ...report,
    findings: report.findings.filter(({ rule }) => !off.includes(rule)),
    passed: report.passed.filter((rule) => !off.includes(rule)),
    notChecked: [
      ...report.notChecked.filter(({ what }) => !off.includes(what)),
      ...off.map((what) => ({ what, reason: 'It is switched off.' })),
    ],
  };
}
