import { Auditor, withoutRules } from '../audit/auditor';
import { type Finding, redacted, redactedButForPlaces, type Report, sortFindings } from '../audit/report';
import type { Session } from '../client/session';
import { disabledRules } from './settings';

const JUDGE_EVERY_MS = 500;
const SLICE_MS = 10;

/** What is wrong with one server: what the rules say of its traffic so far, with what its last audit added. */
export class Findings {
  current: readonly Finding[] = [];
  /** Grows whenever `current` or the audit changes. */
  version = 0;

  private readonly auditor: Auditor;
  private audited: Report | undefined;
  private judgedAt = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly name: string,
    private readonly session: Session,
    private readonly onChange: () => void,
    isRecorded: boolean,
  ) {
    this.auditor = new Auditor(session.journal, (body) => session.client.bodies.peekItems(body), isRecorded);
    session.journal.subscribe((event) => {
      if (event.type !== 'access' || event.source === 'server') this.schedule();
    });
  }

  get hasAudit(): boolean {
    return this.audited !== undefined;
  }

  /** @param findings Those of the report, with their places unmasked. */
  adopt(report: Report, findings: readonly Finding[]): void {
    this.audited = { ...report, findings };
    this.judge(true);
  }

  /** For a server that has restarted, and so may have been put right. */
  reset(): void {
    if (this.auditor.evidence.connection === undefined) return;
    this.auditor.reset();
    this.audited = undefined;
    this.judge(true);
  }

  /** The report without its table of entries, which can be long. */
  checks(): Pick<Report, 'passed' | 'notChecked' | 'notes'> {
    const { passed, notChecked, notes } = this.combine({
      ...this.auditor.verdicts(),
      server: this.name,
      protocolVersion: '',
      entries: [],
    });
    return { passed, notChecked, notes };
  }

  report(): Report {
    return this.combine(this.auditor.report(this.name));
  }

  judge(hasChanged = false): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.auditor.catchUp(SLICE_MS);
    if (this.auditor.isBehind) {
      this.timer = setTimeout(() => this.judge(hasChanged));
      return;
    }
    const disabled = disabledRules(this.name);
    const findings = this.merge(redactedButForPlaces(this.auditor.findings(), this.session.redactor)).filter(
      ({ rule }) => !disabled.includes(rule),
    );
    // A recording's clock stands still, and nothing in it will settle by waiting.
    const now = this.session.journal.now();
    if (!this.auditor.isSettled && now !== this.judgedAt) this.schedule();
    this.judgedAt = now;
    if (!hasChanged && JSON.stringify(findings) === JSON.stringify(this.current)) return;
    this.current = findings;
    this.version += 1;
    this.onChange();
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private combine(live: Report): Report {
    const base = this.audited ?? live;
    const findings = this.merge(live.findings);
    const passed = base.passed.filter((id) => findings.every(({ rule }) => rule !== id));
    return redacted(
      withoutRules({ ...base, findings, passed }, disabledRules(this.name)),
      this.session.redactor,
    );
  }

  private schedule(): void {
    this.timer ??= setTimeout(() => this.judge(), JUDGE_EVERY_MS);
  }

  /** Only an audit compares identities, so it has the last word on whether `public` was verified. */
  private merge(live: readonly Finding[]): Finding[] {
    const audited = this.audited?.findings;
    const isNew = ({ rule, method }: Finding): boolean =>
      audited === undefined ||
      (rule !== 'public-unverified' &&
        !audited.some((known) => known.rule === rule && known.method === method));
    return sortFindings([...(audited ?? []), ...live.filter(isNew)]);
  }
}
