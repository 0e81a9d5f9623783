/** Stands for a variable that is not resolved. Each gets a character of its own from the private use area. */
export const VARIABLE_MARK = /[\ue000-\uf8ff]/g;

const TELLING_NAME =
  /auth(?!or(?!iz))|token(?!s|i[sz]er)|secret|passw|passphrase|passcode|cookie|credential|signature|bearer|session|(?<!by)pass\b|pwd\b|key\b|\b(keys|pw|pat|sk|sig|jwt|creds?|pin|otp|salt|sid)\b|^code$/;
/** `--token-file` and `AUTH_MODE` are about a credential, and hold none. */
const ABOUT_A_CREDENTIAL =
  /^no\b|\b(file|path|dir|ur[il]|endpoint|host|port|type|mode|method|sock|level|enabled|disabled|required|limit|count|budget|ttl|timeout|provider|scopes?)$/;
const SETTING_NAME =
  /\b(version|model|region|zone|timezone|tz|locale|lang|language|agent|format|image|branch)$/;
/** Such as `topsecret` and `my-api-key`. */
const TELLING_VALUE = /secret|passw|token(?!s|i[sz]er)|key(?![a-z])|^[sp]k[-_]/i;

const SWITCH = /^(true|false|yes|no|on|off|none|null|[01]|\W{0,3})$/iu;
const NUMBER =
  /^([-+v^~]?\d{1,9}([.:x]\d{1,5}){0,4}(ms|[smhd%]|[kmg]i?b?)?|\d{4}-\d\d-\d\d(T[\d:.]{5,12}Z?)?)$/i;
const LOG_LEVEL = /^(WARNING|CRITICAL|VERBOSE)$/;
const ROOTED_PATH =
  /^((\.\.?|~|[A-Za-z]:|[\ue000-\uf8ff])([\\/]|$)|\\\\|\/(\.[a-z]|[A-Za-z][a-z]{2,}([\\/._-]|$)|[a-z]([\\/][a-z]+)*$))/;
const EXTENSION = /.\.[a-z][a-z\d]{0,4}$/;
const SCOPED_PACKAGE = /^(\w+:)?@[a-z\d][\w.-]*\/[a-z\d][a-z\d._-]*$/;
const VERSION =
  /(?<=.)(@|==|>=|~=|:)([v^~]?\d{1,4}(\.[\dx]{1,4}){0,3}(-[a-z]+[.\d]{0,5})?|latest|next|main)$/;

const LONGEST_WORD = 14;
/** A few short words make a name. More make a passphrase. */
const LONGEST_PHRASE = 16;
const LONGEST_NAME = 255;
/** Anything shorter may be an abbreviation, such as `k8s`. */
const SHORTEST_COMPOUND = 7;

/** Whether a header, variable, option or field of this name holds a credential, whatever its value looks like. */
export function isTellingName(name: string): boolean {
  const words = wordsOf(name);
  return TELLING_NAME.test(words) && !ABOUT_A_CREDENTIAL.test(words);
}

/** Under a name such as `--model`, a value may be longer than a word, as long as a person made it up. */
export function isSetting(name: string, value: string): boolean {
  return SETTING_NAME.test(wordsOf(name)) && !/[=@]/.test(value) && isName(value);
}

/** A step of an address's path, such as `v1beta1` or `company-docs-search`. */
export function isRouteStep(step: string): boolean {
  return (
    isHarmless(step) ||
    /^v\d(alpha|beta)\d?$/.test(step) ||
    (/^[a-z_-]+$/.test(step) && /[_-]/.test(step) && isName(step))
  );
}

/** Such as `neo4j` or `team-a1`. A password may look like that too, but no key that a server gave out does. */
export function isLikelyRouteStep(step: string): boolean {
  return /^[a-z][a-z._-]*\d{1,2}[a-z._-]*$/.test(step) && isName(step);
}

/** No name makes a credential of these. */
export function isSwitch(value: string): boolean {
  return SWITCH.test(value.replace(VARIABLE_MARK, '').trim());
}

/** A flag, a number, a plain word, a file path, a package or an unresolved variable. */
export function isHarmless(value: string): boolean {
  return isSwitch(value) || NUMBER.test(value) || isFlag(value) || isPhrase(value) || isPathOrPackage(value);
}

export function isFlag(value: string): boolean {
  return (
    /^(-[A-Za-z]{1,4}|--|-Xm[sx]\d{1,5}[kmg])$/.test(value) ||
    (/^(--[A-Za-z][\w.-]*|-[A-Za-z][a-z_.-]+)$/.test(value) && readsAsWords(value))
  );
}

export function isPathOrPackage(value: string): boolean {
  const [first = '', ...more] = value.split(' ');
  if (ROOTED_PATH.test(first)) {
    // A space may be part of a path, or come before an argument.
    const continues = (word: string): boolean => /^[^-].*[\\/]/.test(word) || isName(word);
    return !/[=?;"{}]|:\/\//.test(value) && more.every(continues);
  }
  const name = value.replace(VERSION, '').replace(/\[[a-z,]+\]$/, '');
  if (SCOPED_PACKAGE.test(name)) return true;
  const hasShape =
    name !== value || /(^|[\\/])[a-z._-]+[\\/]|(^|[-_/])mcp([-_]|$)/.test(name) || EXTENSION.test(name);
  return hasShape && /^[\p{L}\d\ue000-\uf8ff._/\\* -]+$/u.test(name) && name.split(/[\\/]/).every(isName);
}

/** For a file, a host or a step of a resource's path, where people use longer names and put digits in them. */
export function isName(text: string): boolean {
  return readsAsWords(text) && (EXTENSION.test(text) || !givesItselfAway(text));
}

/** Whether a person could have made it up. A generator mixes cases and digits, and cannot be pronounced. */
export function readsAsWords(text: string): boolean {
  if (text.length > LONGEST_NAME || /\d{11}/.test(text)) return false;
  const runs = text.match(/[A-Za-z\d]+/g) ?? [];
  const switches = (run: string): number => run.match(/\D(?=\d)|\d(?=\D)/g)?.length ?? 0;
  const isCompound = (run: string): boolean => {
    const humps = humpsOf(run);
    const stubs = humps.filter((hump) => !/^(?=.*[aeiouy]).[a-z]{2}/.test(hump)).length;
    const isShort = run.length < SHORTEST_COMPOUND;
    const isOneWord = humps[0] === run;
    const isTidy = isShort || isOneWord || (stubs + switches(run) <= 1 && stubs * 2 <= humps.length);
    return isTidy && humps.every((hump) => isWord(hump, 2 * LONGEST_WORD));
  };
  return runs.every(isCompound) && runs.reduce((sum, run) => sum + switches(run), 0) <= 2;
}

/** One plain word, or a few short ones such as `us-east-1`. */
function isPhrase(value: string): boolean {
  const text = value.replace(VARIABLE_MARK, 'x');
  if (/^[^\p{ASCII}\P{L}]+$/u.test(text) || LOG_LEVEL.test(text)) return true;
  if (text.length > LONGEST_PHRASE || !/^[A-Za-z\d._-]+$/.test(text) || givesItselfAway(text)) return false;
  if (/[A-Z]/.test(text) && /\d/.test(text) && !/^[A-Z]+-\d{1,2}$/.test(text)) return false;
  const isPlain = (piece: string): boolean =>
    /^(\d{0,4}|[a-z]\d\d?|\d[a-z]|utf8|[A-Z]{1,5})$/.test(piece) ||
    (/^[A-Z]?[a-z]+([A-Z][a-z]{2,})*$/.test(piece) && humpsOf(piece).every((hump) => isWord(hump)));
  const pieces = text.split(/[._-]/);
  return pieces.length <= 3 && pieces.every(isPlain);
}

function wordsOf(name: string): string {
  return name
    .replace(/(?<=[a-z])(?=[A-Z])|[^A-Za-z]+/g, ' ')
    .trim()
    .toLowerCase();
}

function givesItselfAway(text: string): boolean {
  return TELLING_VALUE.test(text) && !/^(secret|password|token|key)s?$/.test(text);
}

/** The parts of `camelCase`. */
function humpsOf(letters: string): string[] {
  return letters.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g) ?? [];
}

function isWord(letters: string, longest = LONGEST_WORD): boolean {
  if (letters.length <= 5) return true;
  const sounds = letters
    .toLowerCase()
    .replace(/mcp|http|sql|[cgpst]h|ck|ng|s[cpt]|xt|qu|([^aeiou])\1|s$/g, 't');
  const rare = sounds.match(/[jkqwxz]/g)?.length ?? 0;
  return letters.length <= longest && rare <= 2 && !/[^aeiouy]{4}|[jqvz][^aeiouy]/.test(sounds.slice(0, -1));
}
