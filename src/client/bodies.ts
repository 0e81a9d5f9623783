import { LRUCache } from 'lru-cache';
import { compareItems, type ContentChange, itemId, itemsOf } from '../cache/content';
import type { BodyId, PageSummary } from '../cache/entry';
import { sentHints } from '../cache/hints';
import type { Journal } from '../cache/journal';
import type { JsonObject } from '../cache/json';
import type { Subject } from '../cache/keys';
import { LIMITS } from '../cache/limits';
import { isList, METHODS } from '../cache/methods';
import { FailureError } from './connection';

interface Body {
  readonly subject: Subject;
  readonly result: JsonObject;
  readonly items: readonly unknown[];
  ids?: readonly string[];
  change?: ContentChange;
}

/** Results, past and present, within a byte budget. Events refer to them by id. */
export class BodyStore {
  private readonly bodies: LRUCache<BodyId, Body>;
  private lastId = 0;

  constructor(journal: Journal, maxBytes: number = LIMITS.bodyBytesPerServer) {
    this.bodies = new LRUCache<BodyId, Body>({
      maxSize: maxBytes,
      disposeAfter: ({ subject }, body) => journal.record({ type: 'eviction', subject, body }),
    });
  }

  add(subject: Subject, result: JsonObject): PageSummary {
    const { method } = subject;
    const { itemsField } = METHODS[method];
    if (itemsField !== undefined && !Array.isArray(result[itemsField])) {
      throw malformed(`The result of ${method} has no "${itemsField}" array.`);
    }
    const items = itemsOf(method, result);
    const bytes = sizeOf(subject, result);
    const body = ++this.lastId;
    this.bodies.set(body, { subject, result, items }, { size: bytes });

    const nextCursor = isList(method) ? (result.nextCursor ?? undefined) : undefined;
    const isCursor = nextCursor === undefined || typeof nextCursor === 'string';
    return {
      body,
      bytes,
      itemCount: items.length,
      sent: sentHints(result),
      nextCursor: isCursor ? nextCursor : undefined,
      heldUris: method === 'resources/read' ? this.ids(body) : undefined,
      defect: isCursor
        ? undefined
        : `nextCursor is of type ${typeof nextCursor}, not a string, so the list stops here.`,
    };
  }

  result(id: BodyId): JsonObject | undefined {
    return this.bodies.peek(id)?.result;
  }

  /** Counts as a use, which keeps the body from eviction. */
  items(id: BodyId): readonly unknown[] | undefined {
    return this.bodies.get(id)?.items;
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
}

function sizeOf({ method }: Subject, result: JsonObject): number {
  try {
    return Buffer.byteLength(JSON.stringify(result));
  } catch {
    // Parsed JSON fails to serialise only by overflowing the stack.
    throw malformed(`The result of ${method} is nested too deeply to be shown.`);
  }
}

function malformed(message: string): FailureError {
  return new FailureError({ kind: 'malformed', message });
}
