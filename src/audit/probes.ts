import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { itemId } from '../cache/content';
import type { Failure } from '../cache/failure';
import { type Subject, subjectId } from '../cache/keys';
import { isList } from '../cache/methods';
import type { Snapshot } from '../cache/snapshot';
import { type Connection, failureOf } from '../client/connection';
import { advertised, type CallOptions, lacksTemplates, type Session } from '../client/session';
import { whyAlike } from '../credentials/caller';
import { maskUri } from '../credentials/uris';
import type { Auditor } from './auditor';
import { stepsOf } from './differences';
import type { SubjectEvidence } from './evidence';
import { allSnapshots, ECHO_MS, NOTIFICATION_GRACE_MS } from './rule';
import { separatorsOf } from './rules/callers';
import { unannouncedSteps } from './rules/changes';

export const SECOND_CONNECTION = '(second connection)';

/** Whose turn it is to fetch, after A's first. What varies within A or within B then shows as churn. */
const TURNS = 'ABBAB';
/** Replicas that answer at random would pass for two sides about one time in 30, so a difference is tried again. */
const CONFIRMING_TURNS = 'BAABABBBAABA';
const POLL_MS = 50;
const FOLLOWED_NOTIFICATIONS = 3;

/** The requests that an audit makes. They gather evidence and judge nothing. */
export class Probes {
  /** What could not be probed, with the reason. */
  readonly skipped = new Map<string, string>();
  /** The advertised lists, and the identities, that could not be had at all. */
  readonly missing: string[] = [];
  readonly notes: string[] = [];
  waitedMs = 0;

  private subjects: Subject[] = [];
  private readonly connectFailures = new Map<string, Promise<Failure | undefined>>();

  constructor(
    private readonly session: Session,
    private readonly auditor: Auditor,
    private readonly identity: string,
    private readonly options: CallOptions,
  ) {}

  async connect(others: readonly string[]): Promise<void> {
    const connection = await this.session.link(this.identity).open(this.options);
    for (const name of [SECOND_CONNECTION, ...others]) {
      const opened = this.session
        .link(name)
        .open(this.options)
        .then(() => undefined, failureOf);
      this.connectFailures.set(name, opened);
      // Each may ask the user for an input, and two prompts cannot show at once.
      if (this.options.interactive) await opened;
    }
    await this.add(advertised(connection));
  }

  async read(count: number, uris: readonly string[]): Promise<void> {
    const listed = this.session
      .cachedItems(this.identity, { method: 'resources/list' })
      .map((item) => itemId('resources/list', item));
    const chosen = new Set([...uris, ...listed.slice(0, count)]);
    await this.add([...chosen].map((uri) => ({ method: 'resources/read', uri })));
  }

  async compareWith(other: string): Promise<void> {
    const failure = await this.connectFailures.get(other);
    const isRefused = failure?.kind === 'denied' && other !== SECOND_CONNECTION;
    const obstacle = isRefused ? undefined : (failure?.message ?? this.whyAlike(other));
    if (obstacle !== undefined) {
      this.skipped.set(other, obstacle);
      if (other !== SECOND_CONNECTION) this.missing.push(other);
      return this.forEach((subject) => this.fetch(this.identity, subject));
    }
    const { withheld = [] } = (other !== SECOND_CONNECTION && this.connectionOf(other)) || {};
    if (withheld.length > 0) {
      this.notes.push(
        `"${other}" went without the definition's ${withheld.join(', ')}. If every caller sends one of those alike, share it, or it may be what tells the two apart.`,
      );
    }
    await this.forEach(async (subject) => {
      const about = this.auditor.evidence.of(subject);
      const [ours, theirs] = [about.snapshots.get(this.identity)?.slice(-1) ?? [], [] as Snapshot[]];
      const comparison = { identity: other === SECOND_CONNECTION ? undefined : other, ours, theirs };
      const takeTurns = async (turns: string): Promise<Failure | undefined> => {
        for (const turn of turns) {
          const answer = await this.fetch(turn === 'A' ? this.identity : other, subject);
          if ('kind' in answer)
            return turn === 'B' && theirs.length === 0 ? answer : { ...answer, kind: 'network' };
          (turn === 'A' ? ours : theirs).push(answer);
        }
        return undefined;
      };
      let stop = failure ?? (await takeTurns(TURNS));
      if (!stop && separatorsOf(comparison, this.auditor.evidence).length > 0)
        stop = await takeTurns(CONFIRMING_TURNS);

      const refusal =
        stop?.kind === 'denied' ? 'not authorised' : stop?.kind === 'rpc' ? `error ${stop.code}` : undefined;
      if (stop && (refusal === undefined || other === SECOND_CONNECTION))
        this.skipped.set(`${labelOf(subject)} as ${other}`, stop.message);
      else {
        about.comparisons.push({ ...comparison, refusal });
        this.auditor.evidence.compared.add(other === SECOND_CONNECTION ? 'connection' : 'identity');
      }
      this.auditor.reconsider(about);
    });
  }

  async sendMadeUpCursors(): Promise<void> {
    await this.forEach(async (subject) => {
      const about = this.auditor.evidence.of(subject);
      if (!isList(subject.method) || about.latest.get(`1 ${this.identity}`)?.nextCursor === undefined) return;
      const connection = await this.session.link(this.identity).connectionFor(subject);
      about.acceptsMadeUpCursor = await connection
        .request(subject.method, { cursor: `made-up-${randomUUID()}` }, this.options)
        .then(
          () => true,
          () => false,
        );
      this.auditor.reconsider(about);
    });
  }

  /** Refetches on each notification as a host would, and once more at the end to catch a change that had none. */
  async listen(waitMs: number): Promise<void> {
    const { evidence } = this.auditor;
    const { now } = this.session.journal;
    if (!evidence.coverage.hasListened || waitMs === 0) return;
    const start = now();
    const isDue = (about: SubjectEvidence): boolean => {
      const walkedAt = Math.max(...allSnapshots(about).map(({ to }) => to));
      // What comes just after a walk may be its echo, and answering that would hide the quiet that gives it away.
      return about.notifications.some(
        ({ identity, at }) => identity === this.identity && at > walkedAt + ECHO_MS,
      );
    };
    while (now() < start + waitMs) {
      await this.wait(POLL_MS);
      await this.forEach((subject) => isDue(evidence.of(subject)) && this.fetch(this.identity, subject));
    }
    await this.forEach((subject) => this.fetch(this.identity, subject));
    await this.forEach((subject) => this.followNotifications(subject));

    const all = this.subjects.map((subject) => evidence.of(subject));
    if (all.some(({ notifications }) => notifications.length > 0)) await this.wait(ECHO_MS + 1);
    const isAwaited = (about: SubjectEvidence): boolean =>
      unannouncedSteps(about, evidence).some(({ after }) => after.to + NOTIFICATION_GRACE_MS > now());
    while (all.some(isAwaited)) await this.wait(POLL_MS);
  }

  /**
   * Content that flips back and forth can look the same at every look. So where notifications seem idle, a few are
   * each followed by a fetch at once.
   */
  private async followNotifications(subject: Subject): Promise<void> {
    const { evidence } = this.auditor;
    const about = evidence.of(subject);
    const heard = (): unknown => about.notifications.findLast(({ identity }) => identity === this.identity);
    const seemsIdle = (): boolean =>
      about.notifications.length >= FOLLOWED_NOTIFICATIONS &&
      stepsOf(about.snapshots.get(this.identity) ?? [], evidence).every(
        ({ change }) => change()?.kind === 'same',
      );
    for (let round = 0; round < FOLLOWED_NOTIFICATIONS && seemsIdle(); round += 1) {
      const [last, deadline] = [heard(), performance.now() + ECHO_MS];
      while (heard() === last && performance.now() < deadline)
        await sleep(1, undefined, { signal: this.options.signal });
      if (heard() === last) return;
      await this.fetch(this.identity, subject);
    }
  }

  private connectionOf(identity: string): Connection | undefined {
    const { state } = this.session.link(identity);
    return state.kind === 'connected' ? state.connection : undefined;
  }

  private whyAlike(other: string): string | undefined {
    const [ours, theirs] = [this.connectionOf(this.identity), this.connectionOf(other)];
    return ours && theirs && other !== SECOND_CONNECTION
      ? whyAlike([this.identity, other], ours.marks, theirs.marks)
      : undefined;
  }

  private async wait(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.options.signal });
    this.waitedMs += ms;
  }

  /** A subject that fails or hits a limit is not walked again, unless it may only have changed under the walk. */
  private async add(subjects: readonly Subject[]): Promise<void> {
    const answers = await Promise.all(
      subjects.map(async (subject) => {
        let answer = await this.fetch(this.identity, subject);
        const hasMoved = (): boolean => this.auditor.evidence.of(subject).rejectedAfterRestart !== undefined;
        for (let retry = 0; retry < 3 && 'kind' in answer && hasMoved(); retry += 1)
          answer = await this.fetch(this.identity, subject);
        if ('kind' in answer) this.skipped.set(labelOf(subject), answer.message);
        if ('kind' in answer && isList(subject.method) && !lacksTemplates(subject, answer))
          this.missing.push(subject.method);
        return 'kind' in answer ? [] : subject;
      }),
    );
    this.subjects = [...this.subjects, ...answers.flat()];
  }

  private async forEach(probe: (subject: Subject) => unknown): Promise<void> {
    await Promise.all(this.subjects.map(probe));
  }

  private async fetch(identity: string, subject: Subject): Promise<Snapshot | Failure> {
    const latest = (): Snapshot | undefined =>
      this.auditor.evidence.of(subject).snapshots.get(identity)?.at(-1);
    const before = latest();
    try {
      await this.session.refetch({ ...subject, identity }, this.options);
    } catch (error) {
      return failureOf(error);
    }
    const after = latest();
    return after && after !== before
      ? after
      : { kind: 'input', message: 'It asks for input, so it is not cached.' };
  }
}

function labelOf({ method, uri }: Subject): string {
  return subjectId({ method, uri: uri && maskUri(uri) });
}
