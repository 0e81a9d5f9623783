import type { CallerMarks, Mark } from '../../credentials/caller';
import {
  type Credential,
  decoded,
  HOST,
  mapAddress,
  mapArguments,
  mapValue,
  type Search,
} from '../../credentials/locate';
import { collect, credentialsAmong, type Environment } from '../credentials';
import type { Endpoint } from '../definition';
import { fieldsOf } from './fields';

/**
 * @param inherited What the caller's process gets besides.
 * @param unset The variables that the first identity inherits, and this one has asked to go without.
 */
export function marksOf(
  endpoint: Endpoint,
  inherited: Environment,
  unset: readonly string[],
  known: Search['known'],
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
  return {
    marks: [
      ...ofFields,
      ...collect(mapRest, known).flatMap((found) => credential(found)),
      ...[...mapRest(withdrawing), ...unset.map((name) => `${name} unset`)].flatMap((text) => plain(text)),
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
