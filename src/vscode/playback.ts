import type { Millis } from '../cache/entry';
import { createClock } from '../client/clock';
import { failureOf } from '../client/connection';
import type { Session } from '../client/session';
import type { ServerDefinition } from '../config/definition';
import { RecordingReader } from '../recording/reader';
import { TapRemote } from '../tap/remote';
import type { PlaybackView } from '../view/protocol';

/** Fills a session from a file instead of a server, and keeps up with the file while a tap writes it. */
export class Playback {
  /** Settles when all that the file held at first has been read. */
  readonly loaded: Promise<void>;
  readonly tap: TapRemote | undefined;

  private readonly reader: RecordingReader;
  private readonly clock = createClock();
  private reading: Promise<void>;
  private error: string | undefined;
  private isQueued = false;

  constructor(
    { file, tap }: NonNullable<ServerDefinition['recording']>,
    { journal, client }: Session,
    private readonly onChange: () => void,
  ) {
    this.reader = new RecordingReader(file, journal, client.bodies, tap?.run);
    this.tap = tap && new TapRemote(tap.socket, () => this.readOn());
    this.loaded = this.tap ? this.reader.readOn() : this.reader.readAll();
    this.reading = this.settle(this.loaded);
  }

  /** A recording's time stands still at its end. */
  get now(): Millis {
    return this.tap?.isRunning ? Math.max(this.clock(), this.reader.endsAt) : this.reader.endsAt;
  }

  get view(): PlaybackView {
    const { header, warnings } = this.reader;
    return {
      isLive: this.tap?.isRunning === true,
      hasBodies: header?.hasBodies === true,
      warnings: [...warnings, ...(this.error ? [this.error] : [])],
    };
  }

  async dispose(): Promise<void> {
    this.isQueued = true;
    this.tap?.close();
    await this.reading;
    this.reader.close();
  }

  private readOn(): void {
    if (this.isQueued) return;
    this.isQueued = true;
    this.reading = this.reading.then(() => {
      this.isQueued = false;
      return this.settle(this.reader.readOn());
    });
  }

  private async settle(read: Promise<void>): Promise<void> {
    this.error = await read.then(
      () => undefined,
      (error: unknown) => failureOf(error).message,
    );
    this.onChange();
  }
}
