/** One thing that a server could know a caller by. */
export interface Mark {
  readonly text: string;
  /** A suspect counts as a credential only because it does not look harmless. */
  readonly kind: 'credential' | 'suspect' | 'plain';
  /** The `NAME=value` that it is part of, if any. */
  readonly assignment?: string;
}

/** It holds credentials, so it is never shown or stored. */
export interface CallerMarks {
  /** All that the caller's definition sends or sets. */
  readonly marks: readonly Mark[];
  /** The `NAME=value` that its process inherits besides. Going without one is no sign of another caller. */
  readonly inherited: ReadonlySet<string>;
}

export function isAuthenticated({ marks }: CallerMarks): boolean {
  return marks.some(({ kind }) => kind !== 'plain');
}

/** @returns Why comparing the two would prove nothing, if so. */
export function whyAlike(name: string, first: CallerMarks, other: CallerMarks): string | undefined {
  const lackedBy = (caller: CallerMarks, { marks }: CallerMarks): Mark[] =>
    marks.filter(
      ({ text, assignment = '' }) =>
        !caller.inherited.has(assignment) && caller.marks.every((mark) => mark.text !== text),
    );
  const isCredential = ({ kind }: Mark): boolean => kind === 'credential';
  const lacking = lackedBy(other, first);
  // With the first one's token it is the first, even if it goes without a build number or the like.
  const hasSameCredentials = other.marks.some(isCredential) && !lacking.some(isCredential);
  return lackedBy(first, other).length === 0 && (lacking.length === 0 || hasSameCredentials)
    ? `The identity "${name}" sends the same as the one that it is compared with, so the two cannot be told apart. Give it a credential of its own.`
    : undefined;
}
