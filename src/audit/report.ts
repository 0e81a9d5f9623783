import { ensure } from '../cache/collections';
import type { SentHints } from '../cache/hints';
import { type Subject, subjectId } from '../cache/keys';
import type { Method } from '../cache/methods';
import { mapFreeText } from '../credentials/fields';
import type { Redactor } from '../credentials/redactor';
import { maskUri } from '../credentials/uris';
import type { Hit, Rule, Severity } from './rule';
import { RULES, SEVERITIES, specUrl } from './rules';
import { type Snippets, snippetsFor } from './snippets';

export interface Finding {
  readonly rule: string;
  readonly severity: Severity;
  readonly method?: Method;
  /** The evidence. */
  readonly message: string;
  readonly spec: string;
  readonly clients: string;
  readonly fix: string;
  readonly snippets?: Snippets;
  /** The first of the pages and reads that show it. */
  readonly places: readonly (Subject & { readonly page?: number })[];
}

export interface Report {
  readonly server: string;
  readonly protocolVersion: string;
  readonly entries: readonly (Subject & {
    readonly page?: number;
    readonly itemCount: number;
    readonly sent: SentHints;
  })[];
  readonly findings: readonly Finding[];
  readonly passed: readonly string[];
  /** A rule, or a list or read, with the reason. */
  readonly notChecked: readonly { readonly what: string; readonly reason: string }[];
  readonly notes: readonly string[];
  /** The lists and identities that could not be had, where no finding says why. */
  readonly missing?: readonly string[];
}

const MOST_PLACES = 200;

/** One finding for each rule and method, however many pages or URIs repeat it. */
export function toFindings(
  hits: Iterable<readonly [Rule, Hit]>,
  ttlOf: (subject: Subject) => number,
): Finding[] {
  const groups = new Map<string, { rule: Rule; byPlace: Map<string, Hit> }>();
  for (const [rule, hit] of hits) {
    const { byPlace } = ensure(groups, `${rule.id} ${hit.subject?.method}`, () => ({
      rule,
      byPlace: new Map<string, Hit>(),
    }));
    const place = hit.subject ? `${hit.page} ${hit.severity} ${subjectId(hit.subject)}` : hit.message;
    if (!byPlace.has(place)) byPlace.set(place, hit);
  }
  return sortFindings(
    [...groups.values()].map(({ rule, byPlace }) => toFinding(rule, [...byPlace.values()], ttlOf)),
  );
}

export function sortFindings(findings: readonly Finding[]): Finding[] {
  const rank = ({ severity, rule }: Finding): number =>
    SEVERITIES.indexOf(severity) * RULES.length + RULES.findIndex(({ id }) => id === rule);
  return findings.toSorted((a, b) => rank(a) - rank(b) || (a.method ?? '').localeCompare(b.method ?? ''));
}

/** For a report, or any part of one, on its way out. */
export function redacted<T>(value: T, { redact }: Redactor): T {
  return mapFreeText(value, (text, key) => redact(key === 'uri' ? maskUri(text) : text));
}

/** For the editor's own views, which match a finding to its entries by their whole URIs. */
export function redactedButForPlaces(findings: readonly Finding[], redactor: Redactor): Finding[] {
  return findings.map(({ places, ...rest }) => ({ ...redacted(rest, redactor), places }));
}

function toFinding(rule: Rule, hits: readonly Hit[], ttlOf: (subject: Subject) => number): Finding {
  const rankOf = ({ severity = rule.severity }: Hit): number => SEVERITIES.indexOf(severity);
  const {
    severity = rule.severity,
    subject,
    message,
  } = hits.reduce((worst, hit) => (rankOf(hit) < rankOf(worst) ? hit : worst));
  const others = hits.length - 1;
  return {
    rule: rule.id,
    severity,
    method: subject?.method,
    message:
      others > 0
        ? `${message} There ${others === 1 ? 'is 1' : `are ${others.toLocaleString('en')}`} more like it.`
        : message,
    spec: specUrl(rule),
    clients: rule.clients,
    fix: rule.fix,
    snippets: rule.hints && subject && snippetsFor(subject, { ttlMs: ttlOf(subject), ...rule.hints }),
    places: hits
      .slice(0, MOST_PLACES)
      .flatMap((hit) => (hit.subject ? { ...hit.subject, page: hit.page } : [])),
  };
}
