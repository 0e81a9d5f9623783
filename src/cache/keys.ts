import type { Method } from './methods';

export const DEFAULT_IDENTITY = 'default';

/** What an access asks for: a whole list, one resource, or discovery. */
export interface Subject {
  readonly method: Method;
  readonly uri?: string;
}

/** The identity that owns a partition, or `undefined` for the partition that all identities share. */
export type Owner = string | undefined;

/** A place in the cache. It goes by page number because some servers mint new cursors on every walk. */
export interface Slot {
  readonly subject: Subject;
  readonly owner: Owner;
  /** Counted from 1. A read and discovery have one page. */
  readonly page: number;
}

export function subjectId({ method, uri }: Subject): string {
  return uri === undefined ? method : `${method} ${uri}`;
}

export function slotId({ subject, owner, page }: Slot): string {
  return `${page} ${JSON.stringify(owner ?? null)} ${subjectId(subject)}`;
}

/** Every parameter that affects the result. No cursor and the cursor `""` differ. */
export function requestParams({ uri }: Subject, cursor?: string): { uri?: string; cursor?: string } {
  return { ...(uri !== undefined && { uri }), ...(cursor !== undefined && { cursor }) };
}

export function cacheKey(server: string, { subject, owner }: Slot, cursor?: string): string {
  const partition = owner === undefined ? 'shared' : `identity:${owner}`;
  return [server, partition, subject.method, JSON.stringify(requestParams(subject, cursor))].join(' | ');
}
