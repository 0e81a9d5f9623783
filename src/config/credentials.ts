import { isName, isPathOrPackage } from '../credentials/harmless';
import { mapAddress, mapArguments, mapValue } from '../credentials/locate';
import { type Credential, decoded, MASK, type Search } from '../credentials/search';
import type { Endpoint, Overrides } from './definition';

/** What a system, a shell or a package manager sets. It says nothing of who calls a server, and programs need it. */
const SYSTEM_VARIABLE =
  /^(.*PATH|.*HOME|(OLD)?PWD|_|LANG.*|LC_.*|TZ|TERM.*|LS_COLORS|PS\d|HOSTNAME|USER(NAME|PROFILE|DOMAIN)?|LOGNAME|TE?MP(DIR)?|DISPLAY|DESKTOP_SESSION|(XDG|DBUS|VSCODE|PROCESSOR)_.*|SSH_(AUTH_SOCK|CLIENT|CONNECTION)|SYSTEM.*|.*PROGRAM.*|.*APPDATA|PATHEXT|NO_PROXY|(NODE|JAVA_TOOL)_OPTIONS|npm_(package|lifecycle|config_user_agent).*)$/i;

export type Environment = Readonly<Record<string, string | undefined>>;

const MASKING: Search = { replace: () => MASK };

/** For showing a definition: its credentials are masked, and its variables stay as they are. */
export function maskEndpoint<Shown extends Endpoint>(endpoint: Shown): Shown {
  return endpoint.transport === 'stdio'
    ? {
        ...endpoint,
        command: mapCommand(endpoint.command, MASKING),
        args: mapArguments(endpoint.args, MASKING, endpoint.command),
        env: maskValues(endpoint.env),
      }
    : { ...endpoint, url: maskAddress(endpoint.url), headers: maskValues(endpoint.headers) };
}

export function maskAddress(url: string): string {
  // A tap is listed with its file for an address.
  return isPathOrPackage(url) ? url : (mapAddress(url, MASKING) ?? MASK);
}

/** The credentials that a search of some text meets. */
export function collect(visit: (search: Search) => unknown, known?: Search['known']): Credential[] {
  const found: Credential[] = [];
  visit({ known, replace: (credential) => (found.push(credential), credential.value) });
  return found;
}

export function credentialsOf(endpoint: Endpoint, known?: Search['known']): Credential[] {
  const isStdio = endpoint.transport === 'stdio';
  return [
    ...credentialsAmong(isStdio ? endpoint.env : endpoint.headers, known),
    ...collect((search) => {
      if (isStdio)
        return [mapCommand(endpoint.command, search), mapArguments(endpoint.args, search, endpoint.command)];
      return mapAddress(endpoint.url, search);
    }, known),
  ];
}

/** Those in headers or variables. */
export function credentialsAmong(values: Overrides, known?: Search['known']): Credential[] {
  return Object.entries(values).flatMap(([name, value]) =>
    value === null ? [] : collect((search) => mapValue(value, name, search), known),
  );
}

export function withoutSystemVariables(env: Environment): Overrides {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      value === undefined || SYSTEM_VARIABLE.test(name) ? [] : [[name, value]],
    ),
  );
}

/** All that a redactor must know of an endpoint. A server inherits our environment, and may print that too. */
export function secretsOf(endpoint: Endpoint, inherited: Environment): string[] {
  if (endpoint.transport === 'stdio') {
    const found = [...credentialsOf(endpoint), ...credentialsAmong(withoutSystemVariables(inherited))];
    return found.map(({ value }) => value);
  }
  const [, sent] = /^Basic +(.+)/i.exec(endpoint.headers.authorization ?? '') ?? [];
  const password = sent && Buffer.from(sent, 'base64').toString().split(/:(.*)/s)[1];
  const values = [
    ...credentialsOf(endpoint).map(({ value }) => value),
    basicCredentialIn(endpoint.url),
    password,
  ];
  return values.filter((value) => value !== undefined);
}

/** A URL's user and password, as HTTP Basic authentication sends them. */
export function basicCredentialIn(address: string): string | undefined {
  const { username = '', password = '' } = URL.canParse(address) ? new URL(address) : {};
  if (username + password === '') return undefined;
  return Buffer.from(`${decoded(username)}:${decoded(password)}`).toString('base64');
}

function mapCommand(command: string, search: Search): string {
  const isProgram = isPathOrPackage(command) || (/^[\w.+-]+$/.test(command) && isName(command));
  return isProgram ? command : (mapValue(command, 'command', search) ?? '');
}

function maskValues(values: Overrides): Overrides {
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [name, value && mapValue(value, name, MASKING)]),
  );
}
