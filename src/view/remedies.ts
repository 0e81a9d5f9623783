import type { ServerView } from './protocol';

export interface Remedy {
  readonly title: string;
  readonly command: 'signIn' | 'enterToken';
}

/** The ways in which the current identity can get the credential that an error asks for. */
export function remediesFor(message: string, { maySignIn, mayEnterToken }: ServerView): Remedy[] {
  const isUnauthorized = message.includes('HTTP 401');
  const remedies: Remedy[] = [];
  if (maySignIn && (isUnauthorized || message.includes('Run Sign In')))
    remedies.push({ title: 'Sign In', command: 'signIn' });
  if (mayEnterToken && isUnauthorized) remedies.push({ title: 'Enter a token', command: 'enterToken' });
  return remedies;
}
