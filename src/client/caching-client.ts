import { chainEnd } from '../cache/chain';
import { type Entry, staleSince } from '../cache/entry';
import type { Source } from '../cache/events';
import type { Journal } from '../cache/journal';
import { LIMITS, MIB } from '../cache/limits';
import { planAccess, type Served } from '../cache/plan';
import type { Access } from '../cache/walk';
import { BodyStore } from './bodies';
import { FailureError } from './connection';
import { type Caller, PageFetcher, type Upstream } from './fetcher';

export interface AccessResult {
  readonly source: Source;
  readonly items: readonly unknown[];
  readonly consistent: boolean;
  /** Why stale items were served. */
  readonly error?: string;
  /** Why the list may not be all that the server meant to send. */
  readonly problem?: string;
}

/** Drives the cache's plans with real requests. */
export class CachingClient {
  readonly bodies: BodyStore;
  private readonly fetcher: PageFetcher;
  private readonly listedUris = new Map<string, Set<string>>();

  constructor(
    readonly journal: Journal,
    upstream: Upstream,
    maxBodyBytes?: number,
  ) {
    this.bodies = new BodyStore(journal, maxBodyBytes);
    this.fetcher = new PageFetcher(journal, this.bodies, upstream);
  }

  /** What a host does when it needs a list or a resource. */
  async access(access: Access, caller: Caller = {}): Promise<AccessResult> {
    const { source, pages, consistent, failure } = await this.run(access, caller, false);
    const problem = problemOf(pages);
    return {
      source,
      items: this.itemsOf(pages),
      consistent,
      ...(failure && { error: failure.message }),
      ...(problem !== undefined && { problem }),
    };
  }

  /** Loads what is stale or missing. Unlike an access, it counts no hit and accepts no stale result. */
  async refresh(access: Access, caller: Caller = {}): Promise<void> {
    const { failure } = await this.run(access, caller, true);
    if (failure !== undefined) throw new FailureError(failure);
  }

  itemsOf(pages: readonly Entry[]): unknown[] {
    const lists = pages.map(({ body }) => {
      const items = this.bodies.items(body);
      if (items !== undefined) return items;
      const message = `A page was dropped to stay within ${LIMITS.bodyBytesPerServer / MIB} MiB of bodies a server.`;
      throw new FailureError({ kind: 'limit', message });
    });
    // Many times faster than `flat`, and the page limit bounds the number of arguments.
    return ([] as unknown[]).concat(...lists);
  }

  private async run(access: Access, caller: Caller, isRefresh: boolean): Promise<Served> {
    const { cache, now } = this.journal;
    const plan = planAccess(cache, access, now);
    let step = plan.next();
    // The cached pages of this walk must not be the ones that its new pages push out of memory.
    if (!step.done) for (const { body } of cache.entries.of(access.subject)) this.bodies.items(body);
    while (!step.done) step = plan.next(await this.fetcher.fetch(step.value, caller));

    const outcome = step.value;
    if (outcome.source === 'none') throw new FailureError(outcome.failure);
    const { source, pages, requests } = outcome;
    const isRebuilt = source === 'server' && requests.length === pages.length;
    this.journal.record({
      type: 'access',
      identity: access.identity,
      subject: access.subject,
      source,
      isRefresh,
      wasNotStored: source === 'server' && pages.some((page) => cache.entries.at(page)?.body !== page.body),
      fetchedPages: requests.map(({ page }) => page),
      rebuiltBy: isRebuilt ? requests[0]?.cause : undefined,
      staleForMs: source === 'stale' ? Math.max(0, now() - Math.min(...pages.map(staleSince))) : undefined,
    });
    if (
      access.subject.method === 'resources/list' &&
      (source === 'server' || !this.listedUris.has(access.identity))
    ) {
      this.removeUnlisted(access.identity, pages, isRebuilt && outcome.consistent);
    }
    return outcome;
  }

  /** Only a complete refetch proves that a URI left the list: otherwise it may have moved to another page. */
  private removeUnlisted(identity: string, pages: readonly Entry[], isRebuilt: boolean): void {
    const listed = new Set(pages.flatMap(({ body }) => this.bodies.ids(body) ?? []));
    const isComplete = isRebuilt && problemOf(pages) === undefined;
    for (const uri of this.listedUris.get(identity) ?? []) {
      if (!isComplete) listed.add(uri);
      else if (!listed.has(uri)) this.journal.record({ type: 'unlisted', identity, uri });
    }
    this.listedUris.set(identity, listed);
  }
}

function problemOf(pages: readonly Entry[]): string | undefined {
  const end = chainEnd(pages);
  return end.kind === 'loop'
    ? `The cursor of page ${pages.length} leads back to page ${end.toPage}, so the walk stopped there.`
    : pages.at(-1)?.defect;
}
