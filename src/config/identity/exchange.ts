import { isLikelyRouteStep, isSwitch, isTellingName } from '../../credentials/harmless';
import { mapAddress, mapArguments, mapValue } from '../../credentials/locate';
import { type Credential, decoded, HOST, type Search } from '../../credentials/search';
import { credentialsAmong, type Environment, withoutSystemVariables } from '../credentials';
import type { Endpoint, Overrides } from '../definition';
import { inputsUsedIn } from '../variables';
import { fieldsOf, keyOf, schemeOf, withValues } from './fields';
import type { OwnValues } from './own-values';

/** A place in which a definition sends a credential. */
export interface Place {
  readonly name: string;
  readonly isCertain: boolean;
  /** The address cannot do without it. */
  readonly isRequired?: boolean;
  /** What leads up to the credential in a header, such as `Bearer `. */
  readonly scheme?: string;
}

export interface Exchange<Resolved extends Endpoint> {
  readonly endpoint: Resolved;
  /** The places that the identity had nothing of its own for. */
  readonly withheld: readonly Place[];
}

/** The fields that another identity goes without whatever they resolve to, so that nobody need be asked for them. */
export function surelyWithheld(unresolved: Endpoint, own: OwnValues): Place[] {
  return Object.entries(fieldsOf(unresolved)).flatMap(([name, value]) => {
    const isOwn = own.shares(name) || inputsUsedIn(value).some((id) => own.answers.has(id));
    return value && isTellingName(name) && !isSwitch(value) && !isOwn ? fieldPlace(name, value, true) : [];
  });
}

/** Takes every credential out of a resolved endpoint, and puts another identity's own where it has them. */
export function exchangeCredentials<Resolved extends Endpoint>(
  endpoint: Resolved,
  own: OwnValues,
  known: Search['known'],
): Exchange<Resolved> {
  const withheld = new Map<string, Place>();
  const unplaced = new Map(Object.entries(own.others));
  const answers = [...own.answers.values()];
  const ownNameFor = (place: string): string | undefined =>
    [place, place.replace(/^(--?|[?#])(?=\D)/, '')].find((name) => Object.hasOwn(own.others, name));
  const search: Search = {
    known,
    replace: (found) => {
      const { place, value, isCertain, encode } = found;
      const isAnswer = answers.some((answer) => value.includes(answer) || answer.includes(decoded(value)));
      const name = ownNameFor(place) ?? '';
      const replacement = own.others[name];
      const isCommon = own.shares(place) || isOfTheAddress(found);
      if (place === HOST || isAnswer || (isCommon && !replacement)) return value;
      unplaced.delete(name);
      if (replacement) return encode(replacement);
      const isRequired = endpoint.transport !== 'stdio' && place.startsWith('/');
      withheld.set(place, { name: place, isCertain, isRequired });
      return null;
    },
  };
  const exchangeField = ([name, value]: [string, string | null]): [string, string | null] => {
    const found = credentialsAmong({ [name]: value }, known).filter((each) => !isOfTheAddress(each));
    if (value === null || found.length === 0 || own.shares(name)) return [name, value];
    const isOwnInside =
      answers.some((answer) => value.includes(answer)) ||
      found.some(({ place }) => place !== name && ownNameFor(place));
    if (isOwnInside) return [name, mapValue(value, name, search)];
    withheld.set(
      name,
      fieldPlace(
        name,
        value,
        found.some(({ isCertain }) => isCertain),
      ),
    );
    return [name, null];
  };

  const fields = Object.fromEntries(Object.entries(fieldsOf(endpoint)).map(exchangeField));
  const exchanged: Resolved =
    endpoint.transport === 'stdio'
      ? { ...endpoint, env: fields, args: mapArguments(endpoint.args, search, endpoint.command) }
      : { ...endpoint, headers: fields, url: mapAddress(endpoint.url, search) ?? '' };
  const result = withValues(exchanged, Object.fromEntries(unplaced));
  const isStillWithout = ({ name }: Place): boolean => !fieldsOf(result)[keyOf(result, name)];
  return { endpoint: result, withheld: [...withheld.values()].filter(isStillWithout) };
}

/** What is hidden to be safe, though it says where a server is and not who calls it. */
function isOfTheAddress({ place, value, isCertain }: Credential): boolean {
  return place === HOST || (place.startsWith('/') && !isCertain && isLikelyRouteStep(value));
}

/** A server started for another identity must not find the first one's credentials among what it inherits. */
export function withoutInheritedCredentials(inherited: Environment, own: OwnValues): Overrides {
  const isWithheld = ([name, value]: [string, string | null]): boolean =>
    !own.shares(name) && credentialsAmong({ [name]: value }).some(({ place }) => place !== HOST);
  const variables = Object.entries(withoutSystemVariables(inherited)).filter(isWithheld);
  return Object.fromEntries(variables.map(([name]) => [name, null]));
}

function fieldPlace(name: string, value: string, isCertain: boolean): Place {
  return { name, isCertain, scheme: schemeOf(value) };
}
