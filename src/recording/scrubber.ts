import { createHmac, randomBytes } from 'node:crypto';
import { itemId, itemsOf } from '../cache/content';
import type { Entry, PageSummary } from '../cache/entry';
import type { CacheEvent } from '../cache/events';
import { sentHints } from '../cache/hints';
import { canonicalJson, type JsonObject } from '../cache/json';
import type { Subject } from '../cache/keys';
import { type Method, METHODS } from '../cache/methods';
import type { Effect } from '../cache/state';
import { mapFreeText } from '../credentials/fields';
import { mapResourceUri } from '../credentials/locate';
import type { Redactor } from '../credentials/redactor';
import { mapUris } from '../credentials/uris';

/** Gives a page the id under which its body stands in the file. */
export type BodyRef = (subject: Subject, summary: PageSummary) => number;

/** Replaces whatever may be private with a keyed hash. Equal values stay equal, and the key is never written. */
export class Scrubber {
  private readonly key = randomBytes(32);

  constructor(private readonly redactor: Redactor) {}

  hash(text: string): string {
    return createHmac('sha256', this.key).update(text).digest('base64url').slice(0, 16);
  }

  uri<T extends string | undefined>(uri: T): T {
    if (uri === undefined) return uri;
    const [, location = '', rest] = /^(data:[^,]*,|.*?(?<!\{)[?#])(.+)$/is.exec(uri) ?? [uri, uri];
    const kept = mapResourceUri(location, { replace: ({ value }) => this.hash(value) });
    return (rest === undefined ? kept : kept + this.hash(rest)) as T;
  }

  /** For a body that is kept, and a name: hashes the URIs in it as those of events are. */
  urisIn<T>(value: T): T {
    const map = (text: string, key: string): string =>
      key === 'uri' ? this.uri(text) : mapUris(text, (uri) => this.uri(uri));
    return mapFreeText({ result: value }, map).result;
  }

  /** The last step for every line. Unlike a mask, a hash leaves different credentials different. */
  line<T>(value: T): T {
    return mapFreeText(value, (text) =>
      this.redactor.replaceKnown(text, (credential) => this.hash(credential)),
    );
  }

  /** Keeps one stand-in for each item, which is enough to count changes and to find duplicates. */
  body(method: Method, result: JsonObject): JsonObject {
    const { itemsField, idField } = METHODS[method];
    const items = itemsOf(method, result).map((item) => ({
      ...(idField && { [idField]: this.hash(itemId(method, item)) }),
      digest: this.hash(canonicalJson(item)),
    }));
    return { ...(itemsField ? { [itemsField]: items } : items[0]), ...sentHints(result) };
  }

  /** @returns Nothing for an event that is of no use outside this process. */
  event(
    event: CacheEvent,
    effect: Effect | undefined,
    subjectOf: (requestSeq: number) => Subject | undefined,
    ref: BodyRef,
  ): CacheEvent | undefined {
    const subject = ({ method, uri }: Subject): Subject => ({ method, uri: this.uri(uri) });
    switch (event.type) {
      case 'request':
        return {
          ...event,
          request: {
            ...event.request,
            subject: subject(event.request.subject),
            cursor: this.cursor(event.request.cursor),
          },
        };
      case 'response': {
        const asked = subjectOf(event.requestSeq);
        return asked && { ...event, summary: this.summary(asked, event.summary, ref) };
      }
      case 'failure': {
        // The message quotes the server, which may quote anything.
        const { kind, code } = event.failure;
        return {
          ...event,
          failure: {
            kind,
            code,
            message: `The request failed (${kind}${code === undefined ? '' : ` ${code}`}).`,
          },
        };
      }
      case 'checkpoint':
        return { ...event, pages: event.pages.map((page) => this.entry(page, ref)) };
      case 'probe':
        return {
          ...event,
          subject: subject(event.subject),
          pages: event.pages.map((page) => this.entry(page, ref)),
        };
      case 'access':
        return { ...event, subject: subject(event.subject) };
      case 'notification': {
        // Which URIs a body held is not recorded, so the reads that this covered are named instead.
        const covered = effect?.changes.flatMap(({ slot }) => slot.subject.uri ?? []) ?? [];
        const parentUris = [...new Set([...(event.parentUris ?? []), ...covered])].filter(
          (uri) => uri !== event.uri,
        );
        return {
          ...event,
          uri: this.uri(event.uri),
          parentUris: event.uri === undefined ? undefined : parentUris.map((uri) => this.uri(uri)),
        };
      }
      case 'stream':
        return {
          ...event,
          gained: event.gained?.map(subject),
          lost: event.lost?.map(subject),
          refusal: event.refusal?.replace(/(?<=\.) .*/s, ''),
        };
      case 'invalidation':
        return {
          ...event,
          selector: { ...event.selector, uri: this.uri(event.selector.uri) },
          detail: undefined,
        };
      case 'unlisted':
        return { ...event, uri: this.uri(event.uri) };
      case 'eviction':
        return undefined;
      case 'call':
      case 'clear':
      case 'clock':
      case 'connection':
      case 'credentials':
      case 'violation':
        return event;
    }
  }

  /** The empty cursor hides nothing, and a rule is about it. */
  private cursor(cursor: string | undefined): string | undefined {
    return cursor && this.hash(cursor);
  }

  private summary(subject: Subject, summary: PageSummary, ref: BodyRef): PageSummary {
    return {
      ...summary,
      body: ref(subject, summary),
      nextCursor: this.cursor(summary.nextCursor),
      heldUris: undefined,
    };
  }

  private entry(entry: Entry, ref: BodyRef): Entry {
    const { subject, cursor, invalidatedBy } = entry;
    return {
      ...entry,
      ...this.summary(subject, entry, ref),
      subject: { ...subject, uri: this.uri(subject.uri) },
      cursor: this.cursor(cursor),
      invalidatedBy: invalidatedBy && { ...invalidatedBy, detail: undefined },
    };
  }
}
