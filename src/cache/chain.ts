import type { Entry } from './entry';

export type ChainEnd =
  | { readonly kind: 'end' }
  /** The next page is not in the cache. */
  | { readonly kind: 'gap' }
  | { readonly kind: 'loop'; readonly toPage: number };

export function chainEnd(pages: readonly Entry[]): ChainEnd {
  const last = pages.at(-1);
  if (last === undefined) return { kind: 'gap' };
  if (last.nextCursor === undefined) return { kind: 'end' };
  const target = pages.find(({ cursor }) => cursor === last.nextCursor);
  return target === undefined ? { kind: 'gap' } : { kind: 'loop', toPage: target.page };
}

/** What the server said, not what took effect: after a private page every page acts as private. */
export function hasMixedScopes(pages: readonly Entry[]): boolean {
  return new Set(pages.map(({ sent }) => sent.cacheScope === 'public')).size > 1;
}

/** For each page, the ids on it that came earlier in the list, with the page where each came first. */
export function findDuplicates(idsByPage: readonly (readonly string[])[]): Map<string, number>[] {
  const firstPage = new Map<string, number>();
  return idsByPage.map((ids, index) => {
    const repeats = new Map<string, number>();
    for (const id of ids) {
      const first = firstPage.get(id);
      if (first === undefined) firstPage.set(id, index + 1);
      else repeats.set(id, first);
    }
    return repeats;
  });
}
