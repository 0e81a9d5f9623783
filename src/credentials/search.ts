import { isSwitch } from './harmless';

export const MASK = '•••';

export interface Credential {
  /** Where it stands: a header, a variable, a field, `--option`, `?parameter`, `/2` for a step of a path. */
  readonly place: string;
  /** As it is written there. */
  readonly value: string;
  /** Its name or position says that it is one. Otherwise it only fails to look harmless. */
  readonly isCertain: boolean;
  /** Writes another value so that it fits this place. */
  readonly encode: (value: string) => string;
}

/** Gives what is to stand in a credential's place. With `null` it goes, and whatever only led up to it. */
export type Replace = (credential: Credential) => string | null;

export interface Search {
  readonly replace: Replace;
  /** Values that are credentials wherever they stand, such as the answer to a password input. */
  readonly known?: readonly string[];
  readonly encode?: Credential['encode'];
  readonly depth?: number;
}

/** The place of a credential in a host's name, which can be hidden but is part of the address. */
export const HOST = 'host';

export function report(value: string, place: string, isCertain: boolean, search: Search): string | null {
  const { replace, encode = String } = search;
  return isSwitch(value) || value === MASK ? value : replace({ place, value, isCertain, encode });
}

export function isKnown(text: string, { known }: Search): boolean {
  return known?.includes(text) === true;
}

export function after(lead: string, rest: string | null): string | null {
  return rest === null ? null : lead + rest;
}

export function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
