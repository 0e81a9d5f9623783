import path from 'node:path';
import type { CallerMarks } from '../credentials/caller';
import { isPathOrPackage, isSwitch, isTellingName } from '../credentials/harmless';
import { Redactor } from '../credentials/redactor';
import { credentialsAmong, secretsOf } from './credentials';
import type { Endpoint, HttpEndpoint, Identity, Overrides, ServerDefinition } from './definition';
import {
  type Exchange,
  exchangeCredentials,
  fieldPlace,
  fieldsOf,
  marksOf,
  type Place,
  withoutInheritedCredentials,
  withValues,
} from './identity';
import { implicitInputs } from './parse';
import {
  type Expand,
  expandValues,
  type ResolvedEndpoint,
  resolveEndpoint,
  type ResolvedStdio,
} from './resolve';
import { expand, inputsUsedIn, type VariableContext } from './variables';

export type StdioLaunch = ResolvedStdio;
export type HttpLaunch = HttpEndpoint & { readonly headers: Readonly<Record<string, string>> };

/** An endpoint as one identity reaches it. It holds credentials, so it is never shown or stored. */
export type Launch = (StdioLaunch | HttpLaunch) & {
  readonly redactor: Redactor;
  readonly marks: CallerMarks;
  /** The places of the definition's credentials that this identity goes without. */
  readonly withheld: readonly string[];
};

/** @param redactor Is told of every credential that turns up. */
export async function resolveLaunch(
  definition: ServerDefinition,
  identity: Identity,
  context: VariableContext,
  redactor = new Redactor(),
): Promise<Launch> {
  const { endpoint, withheld, known, unset } = await resolveFor(definition, identity, context, redactor);
  const required = withheld.find(({ isRequired }) => isRequired)?.name;
  if (required !== undefined) {
    throw new Error(
      `The URL holds a credential in its path, at "${required}", and "${identity.name}" has none of its own for it, so the two cannot be told apart. Give it a value for "${required}": the same one, if that is no credential.`,
    );
  }
  const shared = {
    redactor,
    marks: marksOf(endpoint, context.env, unset, known),
    withheld: withheld.map(({ name }) => name),
  };
  if (endpoint.transport !== 'stdio') return { ...endpoint, ...shared, headers: sendable(endpoint.headers) };
  const inherited = identity.name === undefined ? {} : withoutInheritedCredentials(context.env);
  return { ...endpoint, ...shared, env: { ...inherited, ...withInheritedPath(endpoint.env, context) } };
}

/** Where a new identity can give credentials of its own, with the likeliest place first. */
export async function placesOf(definition: ServerDefinition, context: VariableContext): Promise<Place[]> {
  const { withheld } = await resolveFor(definition, { name: '' }, context, new Redactor());
  const rank = ({ name, isCertain }: Place): number =>
    /^authorization$/i.test(name) ? 2 : Number(isCertain);
  return withheld.sort((a, b) => rank(b) - rank(a));
}

async function resolveFor(
  definition: ServerDefinition,
  identity: Identity,
  context: VariableContext,
  redactor: Redactor,
): Promise<Exchange<ResolvedEndpoint> & { known: string[]; unset: string[] }> {
  const { name, endpoint, source, unsupportedField } = definition;
  if (unsupportedField !== undefined) {
    throw new Error(
      `"${name}" sets "${unsupportedField}", which the inspector cannot honour. Remove it to connect.`,
    );
  }
  const known: string[] = [];
  const inputs = [...definition.inputs, ...implicitInputs(identity)];
  const expander = (owner: string | undefined, answers: Map<string, string>): Expand => {
    const input: VariableContext['input'] = async (asked) => {
      const answer = answers.get(asked.id) ?? (await context.input(asked, owner));
      answers.set(asked.id, answer);
      const isSecret = asked.password === true || isTellingName(asked.id);
      // A setting asks for every input as a password, its ports and paths too.
      if (isSecret && !/^\d+$/.test(answer) && !isPathOrPackage(answer)) known.push(answer);
      redactor.add(...(isSecret ? [answer] : credentialsAmong({ input: answer }).map(({ value }) => value)));
      return answer;
    };
    return (text, dialect = source.dialect ?? 'vscode') =>
      expand(text, dialect, { ...definition, inputs }, { ...context, input });
  };

  const own = await ownValuesOf(identity, endpoint, expander(identity.name, new Map()));
  const isOther = identity.name !== undefined;
  // What is replaced or surely withheld is never resolved, so nobody is asked for another identity's token.
  const surelyWithheld = Object.entries(isOther ? declaredFields(endpoint) : {}).flatMap(([field, value]) =>
    value &&
    isTellingName(field) &&
    !isSwitch(value) &&
    !inputsUsedIn(value).some((id) => own.answers.has(id))
      ? fieldPlace(field, value, true)
      : [],
  );
  const leftOut = [...surelyWithheld.map((place) => place.name), ...Object.keys(own.fields)];
  const resolved = await resolveEndpoint(
    withoutFields(endpoint, leftOut),
    source.folder ?? context.home,
    context,
    expander(undefined, new Map(own.answers)),
  );
  const exchange = isOther
    ? exchangeCredentials(resolved, { values: own.values, answers: [...own.answers.values()] }, known)
    : { endpoint: resolved, withheld: [] };
  const result = withValues(exchange.endpoint, own.fields);
  redactor.add(...secretsOf(resolved, context.env), ...secretsOf(result, {}));
  const isGiven = ({ name: field }: Place): boolean => Boolean(fieldsOf(result)[keyOf(endpoint, field)]);
  return {
    endpoint: result,
    withheld: [...surelyWithheld, ...exchange.withheld].filter((place) => !(place.isField && isGiven(place))),
    known,
    unset: Object.entries({ ...own.fields, ...own.values }).flatMap(([field, value]) =>
      value === null ? field : [],
    ),
  };
}

/** Sorts what an identity brings: whole headers or variables, answers to inputs, and values for other places. */
async function ownValuesOf(
  identity: Identity,
  endpoint: Endpoint,
  expandOwn: Expand,
): Promise<{ fields: Overrides; answers: Map<string, string>; values: Overrides }> {
  const laidOver = (endpoint.transport === 'stdio' ? identity.env : identity.headers) ?? {};
  const fields = { ...(await expandValues(laidOver, expandOwn, 'vscode')) };
  const declared = Object.keys(declaredFields(endpoint)).map((field) => keyOf(endpoint, field));
  const answers = new Map<string, string>();
  const values: Record<string, string | null> = {};
  const placed = await expandValues(identity.credentials ?? {}, expandOwn, 'vscode');
  for (const [place, value] of Object.entries(placed)) {
    const input = inputsUsedIn(endpoint).find((id) => [id, `input:${id}`].includes(place));
    if (declared.includes(keyOf(endpoint, place))) fields[place] = value;
    else if (input === undefined) values[place] = value;
    else if (value) answers.set(input, value);
  }
  return { fields, answers, values };
}

function declaredFields(endpoint: Endpoint): Overrides {
  return endpoint.transport === 'stdio' ? endpoint.env : { ...endpoint.headers, ...endpoint.envHeaders };
}

function keyOf({ transport }: Endpoint, field: string): string {
  return transport === 'stdio' ? field : field.toLowerCase();
}

function withoutFields(endpoint: Endpoint, names: readonly string[]): Endpoint {
  const keys = names.map((name) => keyOf(endpoint, name));
  const unset = (values: Overrides = {}): Overrides =>
    Object.fromEntries(
      Object.entries(values).map(([name, value]) => [
        name,
        keys.includes(keyOf(endpoint, name)) ? null : value,
      ]),
    );
  return endpoint.transport === 'stdio'
    ? { ...endpoint, env: unset(endpoint.env) }
    : { ...endpoint, headers: unset(endpoint.headers), envHeaders: unset(endpoint.envHeaders) };
}

function withInheritedPath(env: Overrides, { env: inherited }: VariableContext): Overrides {
  return Object.fromEntries(
    Object.entries(env).map(([name, value]) => [
      name,
      name.toUpperCase() === 'PATH' && value !== null && inherited.PATH
        ? inherited.PATH + path.delimiter + value
        : value,
    ]),
  );
}

function sendable(headers: Overrides): Record<string, string> {
  const entries = Object.entries(headers).flatMap(([header, value]): [string, string][] => {
    if (value === null) return [];
    // Left to `fetch`, this check would quote the value in its error.
    if (/[^\t\x20-\x7e\x80-\xff]/.test(value.trim())) {
      throw new Error(
        `The header "${header}" holds a character that HTTP does not allow, such as a line break.`,
      );
    }
    return [[header, value.trim()]];
  });
  return Object.fromEntries(entries);
}
