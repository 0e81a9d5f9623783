import { type FileHandle, open, stat } from 'node:fs/promises';
import type { Millis, PageSummary } from '../cache/entry';
import type { CacheEvent } from '../cache/events';
import type { Journal } from '../cache/journal';
import { isJsonObject, type JsonObject } from '../cache/json';
import type { Subject } from '../cache/keys';
import { LIMITS, MIB } from '../cache/limits';
import { type BodyStore, sizeOf } from '../client/bodies';
import { bodySchema, eventSchema, type Header, headerSchema, VERSION } from './format';

const CHUNK_BYTES = 128 * 1024;
const LINES_NAMED = 5;

/** Plays a recording into a journal. It can go on reading a file that is still being written. */
export class RecordingReader {
  header: Header | undefined;
  /** The time of the last event read. */
  endsAt: Millis = 0;

  private readonly results = new Map<number, { result: JsonObject; unpaidBytes: number }>();
  private readonly damagedLines: number[] = [];
  /** Held back until the bodies that follow it are read. */
  private checkpoint: CacheEvent | undefined;
  private decoder = new TextDecoder();
  private handle: FileHandle | undefined;
  private rest = '';
  private lineNumber = 0;

  constructor(
    private readonly file: string,
    private readonly journal: Journal,
    private readonly bodies: BodyStore,
  ) {}

  /** What was wrong with the file, though the rest of it was read. */
  get warnings(): string[] {
    const { length } = this.damagedLines;
    const lines =
      this.damagedLines.slice(0, LINES_NAMED).join(', ') +
      (length > LINES_NAMED ? ` and ${length - LINES_NAMED} more` : '');
    const version = this.header?.version ?? VERSION;
    return [
      ...(version > VERSION
        ? [
            `The recording has version ${version}, and this program knows version ${VERSION}. Update it to be sure of seeing everything.`,
          ]
        : []),
      ...(length > 0
        ? [
            `${length === 1 ? `Line ${lines} is` : `Lines ${lines} are`} damaged or unknown, and left out. The rest was read.`,
          ]
        : []),
    ];
  }

  /** @throws If the file cannot be read, or is no recording. */
  async readAll(): Promise<void> {
    try {
      await this.readOn();
      this.readLine(this.rest + this.decoder.decode());
      this.flushCheckpoint();
      if (this.header === undefined) throw new Error(`${this.file} is empty, and so is not a recording.`);
    } finally {
      await this.close();
    }
  }

  /** Reads what has been added since the last call, following the writer into a new file. */
  async readOn(): Promise<void> {
    const { size, ino } = await stat(this.file).catch((error: NodeJS.ErrnoException) => {
      throw new Error(`Cannot read the recording ${this.file} (${error.code}).`);
    });
    if (size > LIMITS.recordingBytes)
      throw new Error(`${this.file} goes past the limit of ${LIMITS.recordingBytes / MIB} MiB a recording.`);
    const handle = (this.handle ??= await open(this.file));
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    for (let read; (read = await handle.read(buffer)).bytesRead > 0;) {
      const [first = '', ...others] = this.decoder
        .decode(buffer.subarray(0, read.bytesRead), { stream: true })
        .split('\n');
      const lines = [this.rest + first, ...others];
      this.rest = lines.pop() ?? '';
      for (const line of lines) this.readLine(line);
    }
    if ((await handle.stat()).ino === ino) return;
    await this.close();
    [this.header, this.decoder, this.rest, this.lineNumber] = [undefined, new TextDecoder(), '', 0];
    this.results.clear();
    await this.readOn();
  }

  async close(): Promise<void> {
    const { handle } = this;
    this.handle = undefined;
    await handle?.close();
  }

  private readLine(line: string): void {
    this.lineNumber += 1;
    if (line.trim() === '') return;
    const value = parseOrNothing(line);
    if (this.header === undefined) {
      this.header = headerSchema.safeParse(value).data;
      if (this.header === undefined)
        throw new Error(`${this.file} is not a recording: its first line is not the header of one.`);
      return;
    }
    const body = value?.type === 'body' ? bodySchema.safeParse(value).data : undefined;
    const event = body ? undefined : eventSchema.safeParse(value).data;
    if (body !== undefined) this.results.set(body.id, { result: body.result, unpaidBytes: line.length });
    else if (event === undefined) this.damagedLines.push(this.lineNumber);
    else {
      this.flushCheckpoint();
      if (event.type === 'checkpoint') this.checkpoint = event;
      else this.play(event);
    }
  }

  private flushCheckpoint(): void {
    if (this.checkpoint !== undefined) this.play(this.checkpoint);
    this.checkpoint = undefined;
  }

  private play(event: CacheEvent): void {
    const stamped = { ...event, at: (this.endsAt = Math.max(this.endsAt, event.at)) };
    if (stamped.type === 'response') {
      const subject = this.journal.cache.flights.get(stamped.requestSeq)?.request.subject;
      if (subject !== undefined) stamped.summary = this.withBody(subject, stamped.summary);
    }
    if ('pages' in stamped) stamped.pages = stamped.pages.map((page) => this.withBody(page.subject, page));
    this.journal.replay(stamped);
  }

  /** Responses that share a body share its memory too, so only the first is charged for it. */
  private withBody<Page extends PageSummary>(subject: Subject, page: Page): Page {
    const known = this.results.get(page.body);
    if (known === undefined) return { ...page, body: 0 };
    const body = this.bodies.keep(subject, known.result, known.unpaidBytes);
    known.unpaidBytes = 1;
    return { ...page, body };
  }
}

function parseOrNothing(line: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(line);
    // Measuring refuses JSON that is nested too deeply to be shown.
    return isJsonObject(value) && sizeOf(value) > 0 ? value : undefined;
  } catch {
    return undefined;
  }
}
