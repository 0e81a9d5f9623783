import type { Entry } from '../../cache/entry';
import { isList } from '../../cache/methods';
import type { Snapshot } from '../../cache/snapshot';
import { itemsIn, type Separator, separators } from '../differences';
import type { Comparison, Evidence, SubjectEvidence } from '../evidence';
import { type Hit, nameSome, needsHints, placeOf, quote, type Rule, SAFE_SCOPE } from '../rule';

const SECURITY = 'server/utilities/caching#security-considerations';

const isPublic = ({ scope }: Entry): boolean => scope === 'public';

/** What tells the sides of a comparison apart, among the items that matter to its rule. */
export function separatorsOf({ identity, ours, theirs }: Comparison, evidence: Evidence): Separator[] {
  const [first] = ours;
  if (first === undefined) return [];
  const publicPages = ({ pages }: Snapshot): number =>
    pages.every(isPublic) ? Infinity : pages.filter(isPublic).length;
  const compared = identity === undefined ? Infinity : Math.max(...[...ours, ...theirs].map(publicPages));
  const [a = [], b = []] = [ours, theirs].map((side) =>
    side.map(({ pages }) => itemsIn(pages.slice(0, compared), evidence)),
  );
  if (![...a, ...b].every((items) => items !== undefined)) return [];
  const found = separators(first.subject.method, a as unknown[][], b as unknown[][]);
  return identity === undefined
    ? found.filter(({ field }) => field === undefined && isList(first.subject.method))
    : found;
}

function describe(found: readonly Separator[], ours: string, theirs: string): string {
  const only = (who: string, onlyOurs: boolean): string[] => {
    const ids = found.filter((separator) => separator.onlyOurs === onlyOurs).map(({ id }) => id);
    return ids.length > 0 ? [`only ${who} gets ${nameSome(ids)}`] : [];
  };
  const altered = found.filter(({ field }) => field !== undefined);
  const fields = altered
    .slice(0, 1)
    .map(({ field }) => `${nameSome(altered.map(({ id }) => id))} differs, in ${quote(field)}`);
  return [...only(ours, true), ...only(theirs, false), ...fields].join('; ');
}

/** On stdio the other side is another process, which no cache shares with. */
function softenedOnStdio(hits: Hit[], { connection }: Evidence): Hit[] {
  return connection?.transport === 'stdio' ? hits.map((hit) => ({ ...hit, severity: 'info' })) : hits;
}

function publicVaries(about: SubjectEvidence, comparison: Comparison, evidence: Evidence): Hit[] {
  const { subject } = about;
  const { identity, ours, refusal } = comparison;
  if (identity === undefined || ours[0] === undefined) return [];
  if (refusal !== undefined) {
    const message = `${placeOf(about)} is public, yet ${quote(identity)} is refused it (${refusal}). A shared cache would hand it over.`;
    return ours[0].pages.some(isPublic) ? [{ subject, message, severity: 'warning' }] : [];
  }
  const found = separatorsOf(comparison, evidence);
  const difference = describe(found, quote(ours[0].identity), quote(identity));
  const message = `${placeOf(about)} is public, yet ${difference}. A shared cache would hand each the other's result.`;
  return found.length > 0 ? [{ subject, message }] : [];
}

export const CALLER_RULES: readonly Rule[] = [
  {
    id: 'public-varies',
    severity: 'error',
    when: 'A public result differs between identities. If the other identity is refused it, this is a warning; on stdio it is info.',
    spec: SECURITY,
    clients: "A gateway or any other shared cache serves one caller's result to all the others.",
    fix: 'Send cacheScope private for whatever depends on the caller. Some SDKs default to public.',
    hints: SAFE_SCOPE,
    unchecked: (evidence) =>
      evidence.compared.has('identity') ? undefined : 'No second identity was compared.',
    checkSubject: (about, evidence) =>
      softenedOnStdio(
        about.comparisons.flatMap((comparison) => publicVaries(about, comparison, evidence)),
        evidence,
      ),
  },
  {
    id: 'list-varies-by-connection',
    severity: 'error',
    when: 'A second connection with the same credentials gets a different set of items. On stdio this is info.',
    spec: 'server/tools#capabilities',
    clients: 'Clients reuse a cached list on other connections, where its items may not exist.',
    fix: "Derive the list from the request's authorization alone, and keep no state for a connection.",
    unchecked: (evidence) =>
      needsHints(evidence) ??
      (evidence.compared.has('connection') ? undefined : 'No second connection was compared.'),
    checkSubject: ({ subject, comparisons }, evidence) => {
      const found = comparisons.flatMap((comparison) =>
        comparison.identity === undefined ? separatorsOf(comparison, evidence) : [],
      );
      const message = `${subject.method} depends on the connection: ${describe(found, 'the first', 'the second')}.`;
      return softenedOnStdio(found.length > 0 ? [{ subject, message }] : [], evidence);
    },
  },
  {
    id: 'public-unverified',
    isProvisional: true,
    severity: 'info',
    when: 'A result is public on an authenticated request, and no second identity was compared.',
    spec: SECURITY,
    clients: 'A shared cache may serve it to callers who have other credentials, or none.',
    fix: 'Audit with a second identity, or send cacheScope private.',
    hints: SAFE_SCOPE,
    unchecked: needsHints,
    checkSubject: (about, { isAuthenticated }) =>
      isAuthenticated &&
      [...about.latest.values()].some(isPublic) &&
      about.comparisons.every(({ identity }) => identity === undefined)
        ? [
            {
              subject: about.subject,
              message: `${placeOf(about)} is public on an authenticated request, and no other identity was compared.`,
            },
          ]
        : [],
  },
];
