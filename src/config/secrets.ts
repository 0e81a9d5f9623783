import { unescape } from 'node:querystring';
import type { Endpoint, Overrides } from './definition';

const SECRET_NAME =
  /auth(?!or(?!iz))|token(?!s|i[sz]er|_?(limit|count|budget))|secret|passw|cookie|credential|(?<![a-z])key|api_?key|signature|(?<![a-z])(pat|sig)$/i;
const MASK = '•••';
/** Masking anything shorter would mangle ordinary words, and point at the secret while doing so. */
const SHORTEST_SECRET = 6;

function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) && !/^--?no-|[-_](file|path|url|type|mode|sock)$/i.test(name);
}

/** The headers or environment variables that carry a credential, judging by their names. */
export function credentialNames(endpoint: Endpoint): string[] {
  return Object.keys(
    endpoint.transport === 'stdio' ? endpoint.env : { ...endpoint.headers, ...endpoint.envHeaders },
  ).filter(isSecretName);
}

/** The values in a resolved endpoint that are credentials, judging by their names. */
export function secretsIn(endpoint: Endpoint): string[] {
  const found: string[] = [];
  const collect = (value: string): string => (found.push(value), value);
  const named = Object.entries(endpoint.transport === 'stdio' ? endpoint.env : endpoint.headers);
  for (const [name, value] of named) {
    if (value !== null && isSecretName(name)) found.push(value, value.replace(/^\w+ +/, ''));
    else if (value !== null) mapUrlSecrets(value, collect);
  }
  if (endpoint.transport === 'stdio') mapArgumentSecrets(endpoint.args, collect);
  else found.push(...basicCredentialIn(mapUrlSecrets(endpoint.url, collect)));
  return found;
}

/** A URL's user and password, decoded and then as HTTP Basic authentication sends them. */
export function basicCredentialIn(address: string): [password: string, encoded: string] | [] {
  const { username = '', password = '' } = URL.canParse(address) ? new URL(address) : {};
  if (username + password === '') return [];
  return [unescape(password), Buffer.from(unescape(`${username}:${password}`)).toString('base64')];
}

/** For showing a definition: credentials typed into it are masked, and variables stay as they are. */
export const maskArguments = (args: readonly string[]): string[] => mapArgumentSecrets(args, maskLiteral);
export const maskUrl = (url: string): string => mapUrlSecrets(url, maskLiteral);

export function maskValues(values: Overrides): Overrides {
  const mask = (name: string, value: string): string =>
    isSecretName(name) ? maskLiteral(value) : maskUrl(value);
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [name, value && mask(name, value)]),
  );
}

/** Removes known credentials from text that a server or a library wrote. */
export class Redactor {
  private secrets: string[] = [];

  add(...values: readonly (string | undefined)[]): void {
    const spellings = values
      .filter((value): value is string => value !== undefined && value.length >= SHORTEST_SECRET)
      .flatMap((value) => [
        value,
        new URLSearchParams({ v: value }).toString().slice(2),
        JSON.stringify(value).slice(1, -1),
      ]);
    this.secrets = [...new Set([...this.secrets, ...spellings])].sort((a, b) => b.length - a.length);
  }

  readonly redact = (text: string): string =>
    this.secrets.reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
}

export function isVariable(value: string): boolean {
  return /^(\w+ )?\$(\{[^{}]*\}|\w+)$/.test(value);
}

function maskLiteral(value: string): string {
  return isVariable(value) ? value : MASK;
}

export function mapUrlSecrets(url: string, replace: (secret: string) => string): string {
  return url
    .replace(/(?<=^[\w+]+:\/\/[^/:@]*:)[^/@]+(?=@)|(?<=^https?:\/\/)[^/:@]+(?=@)/, replace)
    .replace(/(?<=[?&])([^=&#]+)=([^&#]+)/g, (pair, name: string, value: string) =>
      isSecretName(name) ? `${name}=${replace(value)}` : pair,
    );
}

/** Covers `--token X`, `--token=X`, `TOKEN=X`, `Authorization: X` and URLs. */
export function mapArgumentSecrets(args: readonly string[], replace: (secret: string) => string): string[] {
  return args.map((arg, index) => {
    const previous = args[index - 1] ?? '';
    if (/^--?[\w-]+$/.test(previous) && isSecretName(previous) && !arg.startsWith('-')) return replace(arg);
    const [, label, value] = /^([\w-]+(?:=|: ?(?:Bearer |Basic )?))(.+)$/.exec(arg) ?? [];
    return label && value && isSecretName(label.replace(/[=:].*/, ''))
      ? label + replace(value)
      : mapUrlSecrets(arg, replace);
  });
}
