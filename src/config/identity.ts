import type { CallerMarks } from '../credentials/caller';
import { decoded, HOST, mapAddress, mapArguments, mapValue, type Search } from '../credentials/locate';
import { credentialsAmong, credentialsOf, withoutSystemVariables } from './credentials';
import type { Endpoint, Overrides } from './definition';

/** A place in which a definition sends a credential. */
export interface Place {
  readonly name: string;
  /** A header or variable, which is given whole. Any other place is inside the address or an argument. */
  readonly isField: boolean;
  readonly isCertain: boolean;
  /** The address cannot do without it. */
  readonly isRequired?: boolean;
  /** What leads up to the credential in a header, such as `Bearer `. */
  readonly scheme?: string;
}

export interface Exchange<Resolved extends Endpoint> {
  readonly endpoint: Resolved;
  /** The places that the identity had nothing of its own for. */
  readonly withheld: Place[];
}

interface Own {
  /** By place. */
  readonly values: Overrides;
  /** Its own answers to the definition's inputs, which are in the endpoint already. */
  readonly answers: readonly string[];
}

type Environment = Readonly<Record<string, string | undefined>>;

/** Takes every credential out of a resolved endpoint, and puts another identity's own where it has them. */
export function exchangeCredentials<Resolved extends Endpoint>(
  endpoint: Resolved,
  own: Own,
  known: Search['known'],
): Exchange<Resolved> {
  const withheld = new Map<string, Place>();
  const unplaced = new Map(Object.entries(own.values));
  const isOwn = (value: string): boolean =>
    own.answers.some((answer) => value.includes(answer) || answer.includes(decoded(value)));
  const search: Search = {
    known,
    replace: ({ place, value, isCertain, encode }) => {
      if (place === HOST || isOwn(value)) return value;
      const name = [place, place.replace(/^(--?|[?#])(?=\D)/, '')].find((key) =>
        Object.hasOwn(own.values, key),
      );
      if (name !== undefined) unplaced.delete(name);
      const replacement = own.values[name ?? ''];
      if (name !== undefined && replacement) return encode(replacement);
      const isRequired = endpoint.transport !== 'stdio' && place.startsWith('/');
      withheld.set(place, { name: place, isField: false, isCertain, isRequired });
      return null;
    },
  };
  const exchangeField = ([name, value]: [string, string | null]): [string, string | null] => {
    const [found] = credentialsAmong({ [name]: value }, known).filter(({ place }) => place !== HOST);
    if (value === null || found === undefined) return [name, value];
    if (own.answers.some((answer) => value.includes(answer))) return [name, mapValue(value, name, search)];
    withheld.set(name, fieldPlace(name, value, found.isCertain));
    return [name, null];
  };
  const fields = Object.fromEntries(Object.entries(fieldsOf(endpoint)).map(exchangeField));
  const exchanged: Resolved =
    endpoint.transport === 'stdio'
      ? { ...endpoint, env: fields, args: mapArguments(endpoint.args, search) }
      : { ...endpoint, headers: fields, url: mapAddress(endpoint.url, search) ?? '' };
  return { endpoint: withValues(exchanged, Object.fromEntries(unplaced)), withheld: [...withheld.values()] };
}

export function fieldPlace(name: string, value: string, isCertain: boolean): Place {
  return { name, isField: true, isCertain, scheme: /^[A-Z][A-Za-z]+ (?=\S+$)/.exec(value)?.[0] };
}

export function fieldsOf(endpoint: Endpoint): Overrides {
  return endpoint.transport === 'stdio' ? endpoint.env : endpoint.headers;
}

/** Sets headers or variables. A name such as `--option` or `?parameter` adds one of those instead. */
export function withValues<Resolved extends Endpoint>(endpoint: Resolved, values: Overrides): Resolved {
  return Object.entries(values).reduce((result: Resolved, [name, value]): Resolved => {
    const isStdio = result.transport === 'stdio';
    if (/^\w[\w.-]*$/.test(name)) {
      return isStdio
        ? { ...result, env: { ...result.env, [name]: value } }
        : { ...result, headers: { ...result.headers, [name.toLowerCase()]: value } };
    }
    if (value === null) return result;
    if (isStdio && name.startsWith('-')) return { ...result, args: [...result.args, name, value] };
    if (isStdio || !name.startsWith('?')) throw new Error(`The definition has no credential in "${name}".`);
    const parameter = `${result.url.includes('?') ? '&' : '?'}${name.slice(1)}=${encodeURIComponent(value)}`;
    return { ...result, url: result.url.replace(/(?=#)|$/, () => parameter) };
  }, endpoint);
}

/** A server started for another identity must not find the first one's credentials among what it inherits. */
export function withoutInheritedCredentials(inherited: Environment): Overrides {
  const holdsOne = ([name, value]: [string, string | null]): boolean =>
    credentialsAmong({ [name]: value }).some(({ place }) => place !== HOST);
  const names = Object.entries(withoutSystemVariables(inherited)).filter(holdsOne);
  return Object.fromEntries(names.map(([name]) => [name, null]));
}

/** @param unset The variables that the identity itself asked to go without. */
export function marksOf(
  endpoint: Endpoint,
  inherited: Environment,
  unset: readonly string[],
  known: Search['known'],
): CallerMarks {
  const ambient = endpoint.transport === 'stdio' ? withoutSystemVariables(inherited) : {};
  const credentialsIn = (found: ReturnType<typeof credentialsOf>): string[] =>
    found.flatMap(({ place, value }) => (place === HOST ? [] : decoded(value)));
  const search: Search = { known, replace: ({ place }) => (place.startsWith('/') ? '' : null) };
  const plainFields = (fields: Overrides): string[] =>
    Object.entries(fields).flatMap(([name, value]) => {
      const rest = value === null ? null : mapValue(value, name, search);
      return rest === null ? [] : `${name}=${rest}`;
    });
  return {
    credentials: new Set(credentialsIn(credentialsOf(endpoint, known))),
    others: new Set([
      ...(endpoint.transport === 'stdio'
        ? mapArguments(endpoint.args, search)
        : [mapAddress(endpoint.url, search) ?? '']),
      ...plainFields(fieldsOf(endpoint)),
      ...unset.filter((name) => name in ambient).map((name) => `${name} unset`),
    ]),
    inherited: new Set([...credentialsIn(credentialsAmong(ambient)), ...plainFields(ambient)]),
  };
}
