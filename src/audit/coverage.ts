import { ensure } from '../cache/collections';
import type { Millis } from '../cache/entry';
import type { Stamp, StreamEvent } from '../cache/events';
import { type Subject, subjectId } from '../cache/keys';

interface Watch {
  readonly from: Millis;
  to: Millis;
}

/** Each identity's latest unbroken, acknowledged subscription to each subject. */
export class Coverage {
  hasListened = false;
  /** What the server advertises and did not acknowledge, the last time that it was asked. */
  refusal: string | undefined;
  private readonly watches = new Map<string, Map<string, Watch>>();

  apply({ identity, state, gained = [], lost = [], refusal, at }: StreamEvent & Stamp): void {
    if (state === 'open' || refusal !== undefined) this.refusal = refusal;
    this.hasListened ||= state === 'open';
    const watches = ensure(this.watches, identity, () => new Map<string, Watch>());
    const ended =
      state === 'open' ? lost.map((subject) => watches.get(subjectId(subject))) : watches.values();
    for (const watch of ended) if (watch) watch.to = Math.min(watch.to, at);
    for (const subject of gained) watches.set(subjectId(subject), { from: at, to: Infinity });
  }

  covers(identity: string, subject: Subject, from: Millis, to: Millis): boolean {
    const watch = this.watches.get(identity)?.get(subjectId(subject));
    return watch !== undefined && watch.from <= from && watch.to >= to;
  }
}
