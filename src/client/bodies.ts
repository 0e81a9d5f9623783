import { LRUCache } from 'lru-cache';
import { compareItems, type ContentChange, itemId, itemsOf } from '../cache/content';
import type { BodyId, PageSummary } from '../cache/entry';
import { sentHints } from '../cache/hints';
import type { Journal } from '../cache/journal';
import type { JsonObject } from '../cache/json';
import type { Subject } from '../cache/keys';
import { LIMITS } from '../cache/limits';
import { isList, type Method, METHODS } from '../cache/methods';
import { FailureError } from './connection';
import { violationIn } from './result-check';

interface Body {
  readonly subject: Subject;
  readonly result: JsonObject;
  readonly items: readonly unknown[];
  ids?: readonly string[];
  change?: ContentChange;
}

/** About what holding a body costs besides its content, so that countless tiny ones are bounded too. */
const OVERHEAD_BYTES = 500;

/** Results, past and present, within a byte budget. Events refer to them by id. */
export class BodyStore {
  private readonly bodies: LRUCache<BodyId, Body>;
  private lastId = 0;

  constructor(journal: Journal, maxBytes: number = LIMITS.bodyBytesPerServer) {
    this.bodies = new LRUCache<BodyId, Body>({
      maxSize: maxBytes,
      disposeAfter: ({ subject }, body, reason) =>
        reason === 'evict' && journal.record({ type: 'eviction', subject, body }),
    });
    journal.onDrop(() => this.keepOnlyReferenced(journal));
  }

  /** @param replaces The body of the entry that this result is a refetch of. */
  add(subject: Subject, result: JsonObject, hasHints: boolean, replaces?: BodyId): PageSummary {
    const { method } = subject;
    const { itemsField } = METHODS[method];
    if (itemsField !== undefined && !Array.isArray(result[itemsField])) {
      const message = `The result of ${method} has no "${itemsField}" array.`;
      throw new FailureError({ kind: 'malformed', message });
    }
    const items = itemsOf(method, result);
    const bytes = sizeOf(result);
    const body = this.keep(subject, this.sharingItems(method, result, replaces), bytes);

    const nextCursor = isList(method) ? (result.nextCursor ?? undefined) : undefined;
    const isCursor = nextCursor === undefined || typeof nextCursor === 'string';
    return {
      body,
      bytes,
      itemCount: items.length,
      sent: sentHints(result),
      nextCursor: isCursor ? nextCursor : undefined,
      violation: violationIn(method, result, items, hasHints),
      predatesHints: hasHints ? undefined : true,
      heldUris: method === 'resources/read' ? this.ids(body) : undefined,
      defect: isCursor
        ? undefined
        : `nextCursor is of type ${typeof nextCursor}, not a string, so the list stops here.`,
    };
  }

  /** Stores a result that was checked and measured elsewhere. */
  keep(subject: Subject, result: JsonObject, bytes: number): BodyId {
    this.bodies.set(
      ++this.lastId,
      { subject, result, items: itemsOf(subject.method, result) },
      { size: bytes + OVERHEAD_BYTES },
    );
    return this.lastId;
  }

  discard(id: BodyId): void {
    this.bodies.delete(id);
  }

  result(id: BodyId): JsonObject | undefined {
    return this.bodies.peek(id)?.result;
  }

  /** Counts as a use, which keeps the body from eviction. */
  items(id: BodyId): readonly unknown[] | undefined {
    return this.bodies.get(id)?.items;
  }

  peekItems(id: BodyId): readonly unknown[] | undefined {
    return this.bodies.peek(id)?.items;
  }

  ids(id: BodyId): readonly string[] | undefined {
    const body = this.bodies.peek(id);
    return body && (body.ids ??= body.items.map((item) => itemId(body.subject.method, item)));
  }

  /** How a body differs from the one that it replaced. Worked out once, when first asked. */
  changeFrom(previous: BodyId, current: BodyId): ContentChange | undefined {
    const before = this.bodies.peek(previous);
    const after = this.bodies.peek(current);
    if (before === undefined || after === undefined) return undefined;
    return (after.change ??= compareItems(after.subject.method, before.items, after.items));
  }

  /** Most refetches bring the same items. Those are held once, and charged to the newer body. */
  private sharingItems(method: Method, result: JsonObject, olderId: BodyId = 0): JsonObject {
    const { itemsField } = METHODS[method];
    const older = this.bodies.peek(olderId);
    if (!older || !itemsField || JSON.stringify(older.items) !== JSON.stringify(result[itemsField]))
      return result;
    this.bodies.set(olderId, { ...older }, { size: OVERHEAD_BYTES });
    return { ...result, [itemsField]: older.items };
  }

  /** Bodies go with the events that refer to them, unless an entry still does. */
  private *keepOnlyReferenced({ tail, cache }: Journal): Iterable<void> {
    // Copied at one moment, since all three change between the steps.
    const [events, entries, ids] = [[...tail], cache.entries.all(), [...this.bodies.keys()]];
    const oldest = events.find((event) => event.type === 'response')?.summary.body ?? this.lastId;
    const held = new Set<BodyId>();
    for (const { body } of entries) {
      held.add(body);
      yield;
    }
    for (const event of events) {
      if (event.type === 'probe') for (const { body } of event.pages) held.add(body);
      yield;
    }
    for (const id of ids) {
      if (id < oldest && !held.has(id)) this.bodies.delete(id);
      yield;
    }
  }
}

/** About the length of a value as JSON, in a fraction of the time that writing it would take. */
export function sizeOf(value: unknown, depth = 0): number {
  if (typeof value === 'string') return value.length + 3;
  if (typeof value !== 'object' || value === null) return 5;
  if (depth > LIMITS.jsonDepth) {
    const message = `A result goes past the limit of ${LIMITS.jsonDepth} levels of nesting.`;
    throw new FailureError({ kind: 'limit', message });
  }
  let size = 3;
  if (Array.isArray(value)) for (const item of value) size += sizeOf(item, depth + 1);
  else for (const key in value) size += key.length + 3 + sizeOf((value as JsonObject)[key], depth + 1);
  return size;
}
