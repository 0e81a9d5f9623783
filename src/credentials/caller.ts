/** What a server could know a caller by. It holds credentials, so it is never shown or stored. */
export interface CallerMarks {
  readonly credentials: ReadonlySet<string>;
  /** All else that the caller's definition sends or sets. */
  readonly others: ReadonlySet<string>;
  /** What its process inherits besides. That the one has it and the other not is no sign of two callers. */
  readonly inherited: ReadonlySet<string>;
}

/** @returns Why comparing the two would prove nothing, if so. */
export function whyAlike(name: string, first: CallerMarks, other: CallerMarks): string | undefined {
  const marksOf = ({ credentials, others }: CallerMarks): string[] => [...credentials, ...others];
  const has = (caller: CallerMarks, mark: string): boolean =>
    caller.credentials.has(mark) || caller.others.has(mark) || caller.inherited.has(mark);
  const bringsNothing = marksOf(other).every((mark) => has(first, mark));
  const lacksNothing = marksOf(first).every((mark) => has(other, mark));
  return bringsNothing && (lacksNothing || other.credentials.size > 0)
    ? `The identity "${name}" sends the same as the one that it is compared with, so the two cannot be told apart. Give it a credential of its own.`
    : undefined;
}
