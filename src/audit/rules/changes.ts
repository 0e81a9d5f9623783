import { type ContentChange, itemId } from '../../cache/content';
import type { Millis } from '../../cache/entry';
import { differingField, itemsIn, type Step, stepsOf } from '../differences';
import type { Evidence, SubjectEvidence } from '../evidence';
import {
  allSnapshots,
  ECHO_MS,
  nameSome,
  needsListening,
  NOTIFICATION_GRACE_MS,
  placeOf,
  quote,
  type Rule,
  SAFE_HINTS,
} from '../rule';

const NOTIFYING = 'server/utilities/caching#interaction-with-notifications';
const IN_A_ROW = 3;
/** A fetch this soon after a notification shows what the notification was about. */
const PROMPT_FETCH_MS = 1_000;
const QUIET_MS = 2 * ECHO_MS;

function allSteps({ snapshots }: SubjectEvidence, evidence: Evidence): Step[] {
  return [...snapshots.values()].flatMap((series) => stepsOf(series, evidence));
}

/** Before the oldest notification that is kept, it cannot be ruled out. */
function wasNotified(
  { notifications, forgottenUntil = -Infinity }: SubjectEvidence,
  from: Millis,
  to: Millis,
): boolean {
  return from <= forgottenUntil || notifications.some(({ at }) => at >= from && at <= to);
}

function isWithinTtl({ before, after }: Step): boolean {
  return before.pages.every(({ receivedAt, ttlMs }) => ttlMs > 0 && after.to < receivedAt + ttlMs);
}

/** A list that only grows or only shrinks is busy, which is not the same as volatile. */
function isRewritten(change: ContentChange | undefined): boolean {
  return (
    change !== undefined &&
    (change.modified.length > 0 || (change.added.length > 0 && change.removed.length > 0))
  );
}

/** The steps, if every one of them is a change that neither a notification nor an expiry accounts for. */
function volatileSteps(about: SubjectEvidence, evidence: Evidence): Step[] {
  const steps = allSteps(about, evidence);
  const isUnexplained = (step: Step): boolean =>
    step.before.pages.every(({ ttlMs }) => ttlMs > 0) &&
    (isWithinTtl(step) || step.after.to - step.before.from < PROMPT_FETCH_MS) &&
    !wasNotified(about, step.before.from, step.after.to + ECHO_MS) &&
    isRewritten(step.change());
  return steps.length >= IN_A_ROW && steps.every(isUnexplained) ? steps : [];
}

/** Changes that a listening client was not told of. The verdict waits for the grace period. */
export function unannouncedSteps(about: SubjectEvidence, evidence: Evidence): Step[] {
  if (volatileSteps(about, evidence).length > 0) return [];
  return allSteps(about, evidence).filter(
    (step) =>
      isWithinTtl(step) &&
      evidence.coverage.covers(
        step.after.identity,
        about.subject,
        step.before.from,
        step.after.to + NOTIFICATION_GRACE_MS,
      ) &&
      !wasNotified(about, step.before.from, step.after.to + NOTIFICATION_GRACE_MS) &&
      step.change()?.kind === 'changed',
  );
}

function describeChange({ before, after, change }: Step, evidence: Evidence): string {
  const { added = [], removed = [], modified: [id] = [] } = change() ?? {};
  if (id === undefined)
    return added.length > 0 ? `it gained ${nameSome(added)}` : `it lost ${nameSome(removed)}`;
  const [old, current] = [before, after].map(({ pages, subject }) =>
    itemsIn(pages, evidence)?.find((item) => itemId(subject.method, item) === id),
  );
  return `the field ${quote(differingField(old, current) ?? '')} of ${quote(id)} differed`;
}

/** Every walk was followed by a notification, and none came in a quiet spell between the walks. */
function echoes(about: SubjectEvidence, now: Millis): boolean {
  const walks = allSnapshots(about).sort((a, b) => a.from - b.from);
  const heard = about.notifications.filter(({ at }) => at >= (walks[0]?.from ?? Infinity));
  const settled = walks.filter(({ to }) => to + ECHO_MS <= now);
  return (
    heard.length >= IN_A_ROW &&
    settled.length >= IN_A_ROW &&
    settled.every(({ from, to }) => wasNotified(about, from, to + ECHO_MS)) &&
    heard.every(({ at }) => walks.some(({ from, to }) => at >= from && at <= to + ECHO_MS)) &&
    settled.some(
      ({ to }, index) =>
        index > 0 && (settled[index]?.from ?? to) - (settled[index - 1]?.to ?? to) >= QUIET_MS,
    )
  );
}

/** Between two fetches far apart, the content may have changed and changed back, so those count as one. */
function idleNotifications({ notifications }: SubjectEvidence, steps: readonly Step[]): number {
  return steps.reduce((sum, { before, after }) => {
    const between = notifications.filter(
      ({ identity, at }) => identity === after.identity && at > before.to && at <= after.from,
    );
    return (
      sum +
      Math.max(
        between.filter(({ at }) => after.from - at < PROMPT_FETCH_MS).length,
        Math.min(between.length, 1),
      )
    );
  }, 0);
}

/** Where the content does change at times, only a lone notification between two equal fetches is surely idle. */
function longestIdleRun(about: SubjectEvidence, steps: readonly Step[], partner: readonly Step[]): number {
  const changedAt = [...steps, ...partner]
    .filter(({ change }) => change()?.kind !== 'same')
    .map(({ before, after }) => [before.from, after.to + NOTIFICATION_GRACE_MS]);
  let [run, longest] = [0, 0];
  for (const { before, after } of steps) {
    const heard = about.notifications.filter(
      ({ identity, at }) => identity === after.identity && at > before.to && at <= after.to,
    );
    const isNearChange = changedAt.some(([from = 0, to = 0]) => after.to >= from && before.to <= to);
    run = isNearChange || heard.length > 1 ? 0 : run + heard.length;
    longest = Math.max(longest, run);
  }
  return longest;
}

export const CHANGE_RULES: readonly Rule[] = [
  {
    id: 'order-unstable',
    severity: 'warning',
    when: 'The same tools come in another order, or with their schema keys reordered.',
    spec: 'server/tools#capabilities',
    clients: "Hosts put the tool list into the prompt, so each new order misses the model's prompt cache.",
    fix: 'Sort the tools by name, and build each schema in a fixed order.',
    checkSubject: (about, evidence) =>
      about.subject.method === 'tools/list' &&
      allSteps(about, evidence).some(
        ({ before, after, change }) =>
          !wasNotified(about, before.from, after.to + ECHO_MS) && change()?.kind === 'moved',
      )
        ? [
            {
              subject: about.subject,
              message: 'tools/list gave the same tools twice, with the tools or their keys in another order.',
            },
          ]
        : [],
  },
  {
    id: 'content-volatile',
    isProvisional: true,
    severity: 'warning',
    when: 'A result with a positive TTL differs on every fetch.',
    spec: 'server/utilities/caching#time-to-live-ttl-field',
    clients: 'Each client keeps a different copy for the whole TTL, and sees a change at every refetch.',
    fix: "Move timestamps and request ids to the result's _meta, or send ttlMs 0 if the content really is live.",
    hints: { ...SAFE_HINTS, ttlMs: 0 },
    checkSubject: (about, evidence) => {
      const steps = volatileSteps(about, evidence);
      return steps.slice(-1).map((step) => ({
        subject: about.subject,
        message: `${placeOf(about)} differed in each of ${steps.length} refetches: ${describeChange(step, evidence)}.`,
      }));
    },
  },
  {
    id: 'silent-change',
    severity: 'warning',
    when: 'A result changed within its TTL, on an acknowledged stream, and no notification came by 2 s later.',
    spec: NOTIFYING,
    clients:
      'Clients that listen trust the silence, and serve the old result until its TTL ends. VS Code keeps tools with no expiry.',
    fix: 'Notify after every change, on every replica, or stop advertising the notification.',
    unchecked: needsListening,
    checkSubject: (about, evidence, now) =>
      unannouncedSteps(about, evidence)
        .filter(({ after }) => after.to + NOTIFICATION_GRACE_MS <= now)
        .slice(-1)
        .map((step) => ({
          subject: about.subject,
          message: `${placeOf(about)} changed within its TTL with no notification: ${describeChange(step, evidence)}.`,
        })),
  },
  {
    id: 'notification-noop',
    isProvisional: true,
    severity: 'warning',
    when: 'Three notifications in a row came with nothing changed. Resources and templates count together.',
    spec: NOTIFYING,
    clients: 'Every listening client throws its copy away and fetches the same content again.',
    fix: 'Notify only when the content differs, and once for a batch of changes.',
    unchecked: needsListening,
    checkSubject: (about, evidence, now) => {
      const { subject, snapshots, notifications } = about;
      if (
        notifications.length < IN_A_ROW ||
        subject.method === 'resources/templates/list' ||
        echoes(about, now)
      )
        return [];
      const templates =
        subject.method === 'resources/list' ? evidence.find('resources/templates/list') : undefined;
      const templateSteps = templates ? allSteps(templates, evidence) : [];
      const templatesLag =
        templates &&
        allSnapshots(templates).length > 0 &&
        idleNotifications(templates, templateSteps) < IN_A_ROW;
      const hasChanged = [...allSteps(about, evidence), ...templateSteps].some(
        ({ change }) => change()?.kind !== 'same',
      );
      const counts = [...snapshots.values()]
        .map((series) => stepsOf(series, evidence))
        .map((steps) =>
          hasChanged ? longestIdleRun(about, steps, templateSteps) : idleNotifications(about, steps),
        );
      const idle = Math.max(0, ...counts);
      return idle >= IN_A_ROW && !templatesLag
        ? [{ subject, message: `${placeOf(about)} was the same after ${idle} notifications in a row.` }]
        : [];
    },
  },
  {
    id: 'notification-loop',
    isProvisional: true,
    severity: 'warning',
    when: 'Listing itself provokes a notification.',
    spec: NOTIFYING,
    clients: 'A client that refetches when it is notified chases the server for ever.',
    fix: 'Do not register or refresh items inside the list handler, or do so without notifying.',
    unchecked: needsListening,
    checkSubject: (about, _evidence, now) =>
      about.subject.method !== 'resources/templates/list' && echoes(about, now)
        ? [
            {
              subject: about.subject,
              message: `Every fetch of ${placeOf(about)} was followed by a notification, and none came in between.`,
            },
          ]
        : [],
  },
];
