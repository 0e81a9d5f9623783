import { compareItems, type ContentChange, itemId } from '../cache/content';
import type { Entry } from '../cache/entry';
import { isJsonObject } from '../cache/json';
import type { Method } from '../cache/methods';
import type { Snapshot } from '../cache/snapshot';
import type { Evidence } from './evidence';

export interface Step {
  readonly before: Snapshot;
  readonly after: Snapshot;
  /** Absent once a body has been evicted. */
  readonly change: () => ContentChange | undefined;
}

/** An item, or one field of it, that tells two sides apart. */
export interface Separator {
  readonly id: string;
  /** Absent when one side has the item and the other does not. */
  readonly field?: string;
  readonly onlyOurs?: boolean;
}

const changes = new WeakMap<Snapshot, ContentChange | undefined>();

export function itemsIn(pages: readonly Entry[], evidence: Evidence): unknown[] | undefined {
  const lists = pages.map(({ body }) => evidence.itemsOf(body));
  return lists.includes(undefined) ? undefined : ([] as unknown[]).concat(...lists);
}

/** Each snapshot beside the one before it. Content is compared only when a rule asks, and then once. */
export function stepsOf(snapshots: readonly Snapshot[], evidence: Evidence): Step[] {
  return snapshots.flatMap((after, index) => {
    const before = snapshots[index - 1];
    if (before === undefined || before.pages[0]?.credential !== after.pages[0]?.credential) return [];
    const change = (): ContentChange | undefined => {
      if (!changes.has(after)) {
        const [old, current] = [itemsIn(before.pages, evidence), itemsIn(after.pages, evidence)];
        changes.set(after, old && current && compareItems(after.subject.method, old, current));
      }
      return changes.get(after);
    };
    return { before, after, change };
  });
}

/** What differs between the sides every time. Whatever varies within a side is churn, and is left out. */
export function separators(
  method: Method,
  ours: readonly unknown[][],
  theirs: readonly unknown[][],
): Separator[] {
  if (
    theirs.length === 0 ||
    ours.some((items) => theirs.slice(0, 1).some((other) => JSON.stringify(items) === JSON.stringify(other)))
  )
    return [];
  const index = (items: readonly unknown[]): Map<string, unknown> =>
    new Map(items.map((item) => [itemId(method, item), item]));
  const [a, b] = [ours.map(index), theirs.map(index)];
  return [...new Set([...(a[0]?.keys() ?? []), ...(b[0]?.keys() ?? [])])].flatMap((id): Separator[] => {
    const [inOurs, inTheirs] = [
      steady(a.map((items) => items.has(id))),
      steady(b.map((items) => items.has(id))),
    ];
    if (inOurs === undefined || inTheirs === undefined) return [];
    if (inOurs.value !== inTheirs.value) return [{ id, onlyOurs: inOurs.value }];
    const [left, right] = [
      a.map((items) => leavesOf(items.get(id))),
      b.map((items) => leavesOf(items.get(id))),
    ];
    const field = [...(left[0]?.keys() ?? []), ...(right[0]?.keys() ?? [])].find((path) => {
      const [one, other] = [
        steady(left.map((leaves) => leaves.get(path))),
        steady(right.map((leaves) => leaves.get(path))),
      ];
      return one !== undefined && other !== undefined && one.value !== other.value;
    });
    return field === undefined ? [] : [{ id, field: fieldName(field) }];
  });
}

/** The first field in which two versions of an item differ. */
export function differingField(before: unknown, after: unknown): string | undefined {
  const [old, current] = [leavesOf(before), leavesOf(after)];
  const path = [...old.keys(), ...current.keys()].find(
    (candidate) => old.get(candidate) !== current.get(candidate),
  );
  return path && fieldName(path);
}

function steady<T>(values: readonly T[]): { value: T | undefined } | undefined {
  return values.every((value) => value === values[0]) ? { value: values[0] } : undefined;
}

/** Marks where a path enters a text that holds JSON. What follows is part of a body, and is never reported. */
const INSIDE_TEXT = '\0';

function fieldName(path: string): string {
  return path.split(INSIDE_TEXT)[0]?.slice(1) ?? '';
}

/** A text is split into words, so that a timestamp in it does not hide a name beside it. */
function leavesOf(value: unknown, path = '', leaves = new Map<string, unknown>()): Map<string, unknown> {
  if (Array.isArray(value) || isJsonObject(value)) {
    for (const [key, member] of Object.entries(value)) leavesOf(member, `${path}.${key}`, leaves);
  } else if (typeof value === 'string') {
    for (const [index, word] of value.split(/[\s,"]+/, 2_000).entries())
      leaves.set(path + INSIDE_TEXT + index, word);
    leaves.set(path, value);
  } else leaves.set(path, value);
  return leaves;
}
