import { type ChainEnd, chainEnd, Duplicates, hasMixedScopes } from '../cache/chain';
import { type ContentChange, itemId } from '../cache/content';
import type { BodyId, Entry } from '../cache/entry';
import type { HistoryRecord } from '../cache/history';
import { isJsonObject } from '../cache/json';
import { cacheKey, slotId } from '../cache/keys';
import { isList, type Method } from '../cache/methods';
import type { BodyStore } from '../client/bodies';
import type { Session } from '../client/session';
import type { Row } from './rows';
import { count, visible } from './text';

export interface ChainView {
  readonly pages: readonly { readonly id: string; readonly duplicates: number }[];
  readonly end: ChainEnd;
  readonly mixedScopes: boolean;
}

export interface HistoryLine extends HistoryRecord {
  /** For a refetch, how the content differs. Absent once either body has been evicted. */
  readonly change?: { readonly kind: ContentChange['kind']; readonly summary: string };
}

export interface ItemLine {
  readonly id: string;
  readonly description: string;
  /** The earlier page that holds the same item. */
  readonly firstOnPage?: number;
}

/** What the panel shows of one row beyond the row itself. It is worked out only for the selected row. */
export interface Detail {
  readonly id: string;
  readonly key?: string;
  readonly chain?: ChainView;
  /** Newest first. */
  readonly history: readonly HistoryLine[];
  readonly olderLines: number;
  /** For a read: whether the server has acknowledged a subscription to it. */
  readonly subscribed?: boolean;
}

const NAMES_IN_SUMMARY = 3;

export function detailOf(server: string, session: Session, row: Row, historyLines: number): Detail {
  const { journal, client } = session;
  const { id, entry, subject } = row;
  const records = journal.history.recordsOf(row, entry, journal.now());
  const link = entry && session.links.get(entry.fetchedBy)?.state;
  const subscriptions =
    link?.kind === 'connected' ? (link.listener.status.acknowledged.resourceSubscriptions ?? []) : [];
  return {
    id,
    key: entry && cacheKey(server, row, entry.cursor),
    chain: entry && isList(subject.method) ? chainView(chainOf(session, entry), client.bodies) : undefined,
    history: records
      .slice(-historyLines)
      .reverse()
      .map((record) => ({ ...record, change: changeOf(record, client.bodies) })),
    olderLines: Math.max(0, records.length - historyLines),
    subscribed: subject.uri === undefined ? undefined : subscriptions.includes(subject.uri),
  };
}

export function itemLines(session: Session, entry: Entry): ItemLine[] {
  const { bodies } = session.client;
  const { method } = entry.subject;
  const duplicates = isList(method)
    ? duplicatesIn(chainOf(session, entry), bodies)[entry.page - 1]
    : undefined;
  return (bodies.items(entry.body) ?? []).map((item) => {
    const id = itemId(method, item);
    return {
      id: visible(id, 200),
      description: visible(describeItem(method, item), 200),
      firstOnPage: duplicates?.get(id),
    };
  });
}

/** Such as `added search; changed fetch`. */
export function summariseChange({ kind, added, removed, modified }: ContentChange): string {
  if (kind !== 'changed') return kind === 'same' ? 'same content' : 'same content, reordered';
  const part = (verb: string, ids: readonly string[]): string[] => {
    if (ids.length === 0) return [];
    const names =
      ids.length > NAMES_IN_SUMMARY ? count(ids.length, 'item') : ids.map((id) => visible(id, 40)).join(', ');
    return [`${verb} ${names}`];
  };
  return [...part('added', added), ...part('removed', removed), ...part('changed', modified)].join('; ');
}

function changeOf(
  { previousBody, body }: { previousBody?: BodyId; body?: BodyId },
  bodies: BodyStore,
): HistoryLine['change'] {
  const change =
    previousBody !== undefined && body !== undefined ? bodies.changeFrom(previousBody, body) : undefined;
  return change && { kind: change.kind, summary: summariseChange(change) };
}

function chainOf({ journal }: Session, entry: Entry): Entry[] {
  return journal.cache.entries.chain(entry.fetchedBy, entry.subject);
}

function chainView(pages: readonly Entry[], bodies: BodyStore): ChainView {
  const duplicates = duplicatesIn(pages, bodies);
  return {
    pages: pages.map((page, index) => ({ id: slotId(page), duplicates: duplicates[index]?.size ?? 0 })),
    end: chainEnd(pages),
    mixedScopes: hasMixedScopes(pages),
  };
}

/** The last list searched in each store. While a list loads, only its new pages need searching. */
const searched = new WeakMap<BodyStore, { bodyIds: BodyId[]; duplicates: Duplicates }>();

function duplicatesIn(pages: readonly Entry[], bodies: BodyStore): Map<string, number>[] {
  const last = searched.get(bodies);
  const isContinued = last?.bodyIds.every((body, index) => body === pages[index]?.body);
  const duplicates = last && isContinued ? last.duplicates : new Duplicates();
  for (const { body } of pages.slice(duplicates.byPage.length)) duplicates.addPage(bodies.ids(body) ?? []);
  searched.set(bodies, { bodyIds: pages.map(({ body }) => body), duplicates });
  return duplicates.byPage;
}

function describeItem(method: Method, item: unknown): string {
  if (!isJsonObject(item)) return '';
  if (method === 'server/discover') return Object.keys(item).join(', ');
  const text = [item.description, item.title, item.text, item.mimeType].find(
    (field) => typeof field === 'string',
  );
  return (text ?? '').slice(0, 400).replace(/\s+/g, ' ');
}
