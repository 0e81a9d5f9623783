import { ensure } from '../cache/collections';
import type { BodyId, Millis } from '../cache/entry';
import type { Journal } from '../cache/journal';
import { isList, METHOD_NAMES } from '../cache/methods';
import { stepsOf } from './differences';
import { Evidence, type SubjectEvidence } from './evidence';
import { type Finding, type Report, toFindings } from './report';
import { ECHO_MS, type Hit, NOTIFICATION_GRACE_MS, type Rule } from './rule';
import { RULES } from './rules';

type RuleHit = readonly [Rule, Hit];

/** An audit's comparisons fit within this many, so it is only a long watch that gets thinned. */
const THINNED_FROM = 120;

/** Judges a journal as it grows: live traffic, an audit's probes, or a recording. */
export class Auditor {
  evidence: Evidence;

  private readonly hits = new Map<SubjectEvidence, RuleHit[]>();
  /** What was found in snapshots that have since been dropped, by rule and page. */
  private readonly pastHits = new Map<SubjectEvidence, Map<string, RuleHit>>();
  private readonly unjudged = new Set<SubjectEvidence>();
  /** Subjects to judge once more, when a notification can no longer turn the verdict. Earliest first. */
  private readonly awaited = new Map<SubjectEvidence, Millis>();
  /** The length at which a series is thinned next. In dense traffic little can go, so it must double first. */
  private readonly thinnedAt = new WeakMap<object, number>();
  private judgedRules = '';

  /** @param comparesAtOnce For a recording, whose bodies may be gone again before anybody looks. */
  constructor(
    private readonly journal: Journal,
    private readonly itemsOf: (body: BodyId) => readonly unknown[] | undefined,
    comparesAtOnce = false,
  ) {
    this.evidence = new Evidence(itemsOf);
    journal.subscribe((event, effect) => {
      for (const about of this.evidence.apply(event, effect, journal.cache)) {
        this.reconsider(about, event.at);
        if (event.type !== 'probe' && event.type !== 'access') continue;
        if (comparesAtOnce)
          stepsOf(about.snapshots.get(event.identity)?.slice(-2) ?? [], this.evidence)[0]?.change();
        this.thin(about, event.identity, event.at);
      }
    });
  }

  /** Time ran out before every subject was judged. */
  get isBehind(): boolean {
    return this.unjudged.size > 0;
  }

  get isSettled(): boolean {
    return this.awaited.size === 0;
  }

  /** A server that was restarted may have been put right, so what it did before no longer counts. */
  reset(): void {
    this.evidence = new Evidence(this.itemsOf);
    for (const collection of [this.hits, this.pastHits, this.unjudged, this.awaited]) collection.clear();
  }

  reconsider(about: SubjectEvidence, at: Millis = this.journal.now()): void {
    this.unjudged.add(about);
    this.awaited.delete(about);
    this.awaited.set(about, at + NOTIFICATION_GRACE_MS);
    // The two lists share a notification, so each is evidence about the other.
    const resources =
      about.subject.method === 'resources/templates/list' && this.evidence.find('resources/list');
    if (resources) this.reconsider(resources, at);
  }

  /** Judges the subjects that have news, for at most about this long. */
  catchUp(budgetMs = Infinity): void {
    const [now, deadline] = [this.journal.now(), performance.now() + budgetMs];
    const rules = this.applicableRules();
    const ruleIds = rules.map(({ id }) => id).join();
    if (ruleIds !== this.judgedRules)
      for (const about of this.evidence.subjects.values()) this.unjudged.add(about);
    this.judgedRules = ruleIds;
    for (const [about, dueAt] of this.awaited) {
      if (dueAt > now) break;
      this.awaited.delete(about);
      this.unjudged.add(about);
    }
    for (const about of this.unjudged) {
      if (performance.now() > deadline) return;
      this.unjudged.delete(about);
      const hits = hitsOf(rules, (rule) => rule.checkSubject?.(about, this.evidence, now));
      if (hits.length > 0) this.hits.set(about, hits);
      else this.hits.delete(about);
    }
  }

  /** As of the last `catchUp`. */
  findings(): Finding[] {
    const ofServer = hitsOf(this.applicableRules(), (rule) =>
      rule.checkServer?.(this.evidence, this.journal.now()),
    );
    const past = [...this.pastHits.values()].flatMap((hits) => [...hits.values()]);
    return toFindings([...[...this.hits.values()].flat(), ...past, ...ofServer], (subject) =>
      this.evidence.shortestTtlOf(subject),
    );
  }

  /** As of the last `catchUp`. */
  verdicts(): Pick<Report, 'findings' | 'passed' | 'notChecked' | 'notes'> {
    const { evidence } = this;
    const findings = this.findings();
    const applicable = RULES.filter(({ id }) => evidence.host.isTapped || !id.startsWith('host-'));
    const notChecked = applicable.flatMap(({ id, unchecked }) => {
      const reason = unchecked?.(evidence);
      return reason === undefined ? [] : { what: id, reason };
    });
    const unsettled = new Set([...findings.map(({ rule }) => rule), ...notChecked.map(({ what }) => what)]);
    const passed = applicable.map(({ id }) => id).filter((id) => !unsettled.has(id));
    const notes = passed.includes('public-varies')
      ? ['Equal results for the identities compared do not prove that public is safe for every caller.']
      : [];
    return { findings, passed, notChecked, notes };
  }

  /** @param identity Whose pages the report lists. */
  report(server: string, identity = this.evidence.firstAnswered ?? ''): Report {
    const { evidence } = this;
    this.catchUp();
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
    return {
      server,
      protocolVersion: evidence.connection?.protocolVersion ?? 'unknown',
      entries,
      ...this.verdicts(),
    };
  }

  private applicableRules(): Rule[] {
    return RULES.filter((rule) => rule.unchecked?.(this.evidence) === undefined);
  }

  /** Bounds a subject's snapshots: first by those that say nothing new, then by the oldest, whose findings stay. */
  private thin(about: SubjectEvidence, identity: string, now: Millis): void {
    const series = about.snapshots.get(identity) ?? [];
    if (series.length < (this.thinnedAt.get(series) ?? THINNED_FROM)) return;
    const past = ensure(this.pastHits, about, () => new Map<string, RuleHit>());
    const lasting = this.applicableRules().filter(({ isProvisional }) => !isProvisional);
    for (const found of hitsOf(lasting, (rule) => rule.checkSubject?.(about, this.evidence, now)))
      past.set(`${found[0].id} ${found[1].page}`, found);

    const isUneventful = ({ before, after, change }: ReturnType<typeof stepsOf>[number]): boolean =>
      change()?.kind === 'same' &&
      !about.notifications.some(({ at }) => at >= before.from && at <= after.to + ECHO_MS);
    const quiet = new Set(
      stepsOf(series, this.evidence)
        .filter(isUneventful)
        .map(({ after }) => after),
    );
    const kept = series.filter(
      (snapshot, index) => !(quiet.has(snapshot) && quiet.has(series[index + 1] as typeof snapshot)),
    );
    const isOld = (index: number): boolean =>
      index < kept.length - THINNED_FROM / 2 && (kept[index + 1]?.to ?? now) + NOTIFICATION_GRACE_MS < now;
    const thinned = kept.filter((_snapshot, index) => !isOld(index));
    about.snapshots.set(identity, thinned);
    this.thinnedAt.set(thinned, Math.max(THINNED_FROM, 2 * thinned.length));
  }
}

function hitsOf(rules: readonly Rule[], check: (rule: Rule) => Hit[] | undefined): RuleHit[] {
  return rules.flatMap((rule) => check(rule)?.map((hit) => [rule, hit] as const) ?? []);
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
