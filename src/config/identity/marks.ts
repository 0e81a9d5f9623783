import type { CallerMarks, Mark } from '../../credentials/caller';
import { mapAddress, mapArguments, mapValue } from '../../credentials/locate';
import { type Credential, decoded, HOST, type Search } from '../../credentials/search';
import { collect, credentialsAmong, type Environment } from '../credentials';
import type { Endpoint } from '../definition';
import { fieldsOf } from './fields';
import type { OwnValues } from './own-values';

/**
 * @param inherited What the caller's process gets besides.
 * @param unset The variables that the first identity inherits, and this one has asked to go without.
 */
export function marksOf(
  endpoint: Endpoint,
  own: OwnValues,
  known: Search['known'],
  inherited: Environment = {},
  unset: readonly string[] = [],
): CallerMarks {
  const mapRest = (search: Search): (string | null)[] =>
    endpoint.transport === 'stdio'
      ? mapArguments(endpoint.args, search, endpoint.command)
      : [mapAddress(endpoint.url, search)];
  const withdrawing: Search = { known, replace: ({ place }) => (place.startsWith('/') ? '' : null) };
  const plain = (text: string | null, assignment?: string): Mark[] =>
    text === null ? [] : [{ text, kind: 'plain', assignment }];
  const credential = ({ place, value, isCertain }: Credential, assignment?: string): Mark[] =>
    place === HOST
      ? []
      : [{ text: inOrder(decoded(value)), kind: isCertain ? 'credential' : 'suspect', assignment }];

  const ofFields = Object.entries(fieldsOf(endpoint)).flatMap(([name, value]) => {
    if (value === null) return [];
    const [assignment, rest] = [`${name}=${value}`, mapValue(value, name, withdrawing)];
    return [
      ...credentialsAmong({ [name]: value }, known).flatMap((found) => credential(found, assignment)),
      ...plain(rest === null ? null : `${name}=${rest}`, assignment),
    ];
  });
  const given = [...Object.values({ ...own.fields, ...own.others }), ...own.answers.values()].flatMap(
    (value) => (value ? inOrder(decoded(value)) : []),
  );
  const sent = [
    ...ofFields,
    ...collect(mapRest, known).flatMap((found) => credential(found)),
    ...mapRest(withdrawing).flatMap((text) => plain(text)),
  ];
  const isGiven = ({ text, kind }: Mark): boolean =>
    given.some((value) => decoded(text).includes(value) || (kind !== 'plain' && value.includes(text)));
  return {
    marks: [
      ...sent.map((mark) => ({ ...mark, isOwn: isGiven(mark) })),
      ...unset.map((name): Mark => ({ text: `${name} unset`, kind: 'plain', isOwn: true })),
    ],
    inherited: new Set(
      Object.entries(inherited).flatMap(([name, value]) =>
        name in fieldsOf(endpoint) ? [] : `${name}=${value}`,
      ),
    ),
  };
}

/** The order of cookies tells nobody apart. */
function inOrder(value: string): string {
  return value.split(/; */).sort().join(';');
}
