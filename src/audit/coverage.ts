import type { Millis } from '../cache/entry';
import type { Stamp, StreamEvent } from '../cache/events';
import { type Subject, subjectId } from '../cache/keys';
import { ensure } from '../cache/store';

/** Since when each identity has had an unbroken, acknowledged subscription to each subject. */
export class Coverage {
  /** What the server advertises and did not acknowledge, the last time that it was asked. */
  refusal: string | undefined;
  private readonly since = new Map<string, Map<string, Millis>>();

  apply({ identity, state, gained = [], lost = [], refusal, at }: StreamEvent & Stamp): void {
    if (state === 'open' || refusal !== undefined) this.refusal = refusal;
    if (state !== 'open') return void this.since.delete(identity);
    const subjects = ensure(this.since, identity, () => new Map<string, Millis>());
    for (const subject of gained) subjects.set(subjectId(subject), at);
    for (const subject of lost) subjects.delete(subjectId(subject));
  }

  /** `Infinity` if there is none now. */
  watchedSince(identity: string, subject: Subject): Millis {
    return this.since.get(identity)?.get(subjectId(subject)) ?? Infinity;
  }

  get isListening(): boolean {
    return this.since.size > 0;
  }
}
