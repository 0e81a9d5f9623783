import { LRUCache } from 'lru-cache';
import { closeSync, fstatSync, writeFileSync } from 'node:fs';
import { itemsOf } from '../cache/content';
import type { PageSummary } from '../cache/entry';
import type { CacheEvent, Stamp, StreamEvent } from '../cache/events';
import { sentHints } from '../cache/hints';
import type { Journal } from '../cache/journal';
import { type Subject, subjectId } from '../cache/keys';
import { LIMITS } from '../cache/limits';
import { METHODS } from '../cache/methods';
import type { CacheState, Effect } from '../cache/state';
import type { BodyStore } from '../client/bodies';
import type { Redactor } from '../credentials/redactor';
import { checkWritable, claim, createPart, newRunId } from './files';
import { FORMAT, type Header, VERSION } from './format';
import { Scrubber } from './scrubber';

export interface WriterOptions {
  readonly file: string;
  readonly server: string;
  readonly journal: Journal;
  readonly bodies: BodyStore;
  readonly redactor: Redactor;
  readonly run?: string;
  readonly includeBodies?: boolean;
  /** Past this size, the run goes on in another file. */
  readonly maxBytes?: number;
  /** Holds the file back until the run proves real, so that one that never does takes no earlier run's place. */
  readonly beginsAt?: (event: CacheEvent) => boolean;
  /** Another recording had the name, and now has this one. */
  readonly onSetAside?: (name: string) => void;
  readonly onPart?: (part: number) => void;
  /** The recording has stopped, because the file could not be written. */
  readonly onError: (message: string) => void;
}

const REMEMBERED_BODIES = 5_000;
const SLICE_MS = 10;

/** Writes a journal's past and then its events as they happen, each with one write of its own. */
export class RecordingWriter {
  readonly run: string;

  private readonly scrubber: Scrubber;
  private readonly bodyIds = new LRUCache<string, number>({ max: REMEMBERED_BODIES });
  private readonly asked = new Map<number, Subject>();
  /** The latest connection of each identity, which a new file must begin with too. */
  private readonly connections = new Map<string, CacheEvent>();
  /** What each identity with an open stream is subscribed to, likewise. */
  private readonly streams = new Map<string, { last: StreamEvent & Stamp; subjects: Map<string, Subject> }>();
  private readonly unsubscribe: () => void;
  private backlog: [CacheEvent, Effect?][] = [];
  private descriptor: number | undefined;
  private part = 0;
  private bytes = 0;
  private lastBodyId = 0;

  /** @throws If the file cannot be begun. */
  constructor(private readonly options: WriterOptions) {
    const { file, journal, redactor, beginsAt, run = newRunId() } = options;
    this.run = run;
    this.scrubber = new Scrubber(redactor);
    try {
      if (beginsAt === undefined) this.begin();
      else checkWritable(file);
    } catch (error) {
      this.closeFile();
      throw new Error(this.describe(error), { cause: error });
    }
    this.unsubscribe = journal.subscribe((event, effect) => {
      if (this.hasBegun) {
        if (this.backlog.push([event, effect]) === 1) this.drain(SLICE_MS);
      } else if (beginsAt?.(event)) this.beginLate();
    });
    this.drain(SLICE_MS);
  }

  get hasBegun(): boolean {
    return this.part > 0;
  }

  close(): void {
    this.drain(Infinity);
    this.unsubscribe();
    this.closeFile();
  }

  /** A long past is written in slices, and new events wait behind it. No other event waits, since its body may go. */
  private drain(budgetMs: number): void {
    const { journal, maxBytes = LIMITS.recordingPartBytes } = this.options;
    const deadline = performance.now() + budgetMs;
    let written = 0;
    try {
      for (const [event, effect] of this.backlog) {
        this.writeEvent(event, effect);
        written += 1;
        if (performance.now() > deadline) break;
      }
      this.backlog.splice(0, written);
      if (this.backlog.length > 0) setImmediate(() => this.drain(SLICE_MS));
      else if (written > 0 && this.bytes > maxBytes && this.canEndPart())
        this.beginPart(journal.cache, journal.now());
    } catch (error) {
      this.fail(error);
    }
  }

  private canEndPart(): boolean {
    const isFile = this.descriptor !== undefined && fstatSync(this.descriptor).isFile();
    return isFile && this.options.journal.tail.at(-1)?.type !== 'request';
  }

  private fail(error: unknown): void {
    this.backlog = [];
    this.close();
    this.options.onError(this.describe(error));
  }

  private beginLate(): void {
    try {
      this.begin();
      this.drain(Infinity);
    } catch (error) {
      this.fail(error);
    }
  }

  private begin(): void {
    const { journal } = this.options;
    this.beginPart(journal.checkpoint, journal.tail[0]?.at ?? journal.now());
    this.backlog = journal.tail.map((event) => [event]);
  }

  /** Each part begins with the state at its start, so that it can be read without those before it. */
  private beginPart(state: CacheState, at: number): void {
    const { file, server, includeBodies: hasBodies = false, onSetAside, onPart } = this.options;
    const [run, part] = [this.run, this.part + 1];
    const header: Header = {
      format: FORMAT,
      version: VERSION,
      server: this.scrubber.urisIn(server),
      hasBodies,
      run,
      part,
    };
    this.closeFile();
    this.bytes = 0;
    this.bodyIds.clear();
    if (part === 1) {
      const { descriptor, setAside } = claim(file, `${JSON.stringify(this.scrubber.line(header))}\n`);
      this.descriptor = descriptor;
      for (const name of setAside) onSetAside?.(name);
    } else {
      this.descriptor = createPart(file, run, part);
      this.writeLine(header);
    }
    this.part = part;
    onPart?.(part);
    const pages = state.entries.all();
    // A checkpoint stands first, so the bodies that it refers to follow it.
    const later: unknown[] = [];
    const checkpoint: CacheEvent = {
      type: 'checkpoint',
      seq: 0,
      at,
      origin: 'live',
      sharesPublic: state.sharesPublic,
      pages,
    };
    this.writeLine(
      this.scrubber.event(
        checkpoint,
        undefined,
        () => undefined,
        (...page) => this.refer(...page, (line) => later.push(line)),
      ),
    );
    for (const line of later) this.writeLine(line);
    for (const connection of this.connections.values()) this.writeLine({ ...connection, at });
    for (const { last, subjects } of this.streams.values())
      this.writeLine({ ...last, at, gained: [...subjects.values()], lost: [] });
  }

  private writeEvent(event: CacheEvent, effect?: Effect): void {
    if (event.type === 'request') this.asked.set(event.seq, event.request.subject);
    if (event.type === 'connection') this.connections.set(event.identity, event);
    const scrubbed = this.scrubber.event(
      event,
      effect,
      (seq) => this.asked.get(seq),
      (...page) => this.refer(...page, (line) => this.writeLine(line)),
    );
    if (event.type === 'response' || event.type === 'failure') this.asked.delete(event.requestSeq);
    if (scrubbed?.type === 'stream') this.noteStream(scrubbed);
    if (scrubbed !== undefined) this.writeLine(scrubbed);
  }

  private noteStream(event: StreamEvent & Stamp): void {
    const subjects = this.streams.get(event.identity)?.subjects ?? new Map<string, Subject>();
    for (const subject of event.gained ?? []) subjects.set(subjectId(subject), subject);
    for (const subject of event.lost ?? []) subjects.delete(subjectId(subject));
    if (event.state === 'open') this.streams.set(event.identity, { last: event, subjects });
    else this.streams.delete(event.identity);
  }

  /** Each different body is written once. 0 stands for one that was evicted. */
  private refer({ method }: Subject, { body }: PageSummary, write: (line: unknown) => void): number {
    const result = this.options.bodies.result(body);
    if (result === undefined) return 0;
    const { itemsField } = METHODS[method];
    const items = itemsOf(method, result);
    // What is left out may hold cursors, request state or trace ids, and is no part of the content.
    const content = {
      ...(itemsField ? { [itemsField]: items } : (items[0] as object)),
      ...sentHints(result),
    };
    const digest = this.scrubber.hash(JSON.stringify(content));
    let id = this.bodyIds.get(digest);
    if (id === undefined) {
      this.bodyIds.set(digest, (id = ++this.lastBodyId));
      write({
        type: 'body',
        id,
        result: this.options.includeBodies
          ? this.scrubber.urisIn(content)
          : this.scrubber.body(method, result),
      });
    }
    return id;
  }

  private writeLine(value: unknown): void {
    const line = `${JSON.stringify(this.scrubber.line(value))}\n`;
    if (this.descriptor !== undefined) writeFileSync(this.descriptor, line);
    this.bytes += Buffer.byteLength(line);
  }

  private closeFile(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private describe(error: unknown): string {
    return `Cannot record to ${this.options.file}: ${(error as Error).message}`;
  }
}
