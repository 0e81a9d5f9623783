import { Session, type SessionOptions } from '../client/session';
import type { ServerDefinition } from '../config/definition';
import { RecordingWriter } from '../recording/writer';
import { Timeline } from '../tuning/timeline';
import { watch, type WatchPlan, type WatchProgress } from '../tuning/watch';
import type { ServerView } from '../view/protocol';
import { Findings } from './findings';
import { Playback } from './playback';

/** A server's session with all that is worked out from it, and what the user has set going on it. */
export class Inspection {
  readonly session: Session;
  readonly findings: Findings;
  readonly timeline: Timeline;
  readonly playback: Playback | undefined;

  private recorder: { readonly writer: RecordingWriter; readonly file: string } | undefined;
  private watching: { readonly stop: AbortController; progress?: WatchProgress } | undefined;
  private readonly onChange: () => void;

  constructor(
    private readonly definition: ServerDefinition,
    options: SessionOptions & { readonly onChange: () => void },
  ) {
    const { name, recording } = definition;
    const isRecorded = recording !== undefined;
    this.onChange = options.onChange;
    const session = (this.session = new Session({
      ...options,
      now: recording && (() => this.playback?.now ?? 0),
    }));
    this.findings = new Findings(name, session, this.onChange, isRecorded);
    this.timeline = new Timeline(
      session.journal,
      (body) => session.client.bodies.peekItems(body),
      isRecorded,
    );
    this.playback = recording && new Playback(recording, session, this.onChange);
  }

  get view(): Pick<
    ServerView,
    'findingsVersion' | 'hasAudit' | 'playback' | 'isTapped' | 'recordingTo' | 'watch'
  > {
    const { findings, playback, timeline, recorder, watching } = this;
    return {
      findingsVersion: findings.version,
      hasAudit: findings.hasAudit,
      playback: playback?.view,
      isTapped: timeline.isTapped,
      recordingTo: recorder?.file,
      watch: watching?.progress,
    };
  }

  /** @returns The name that an earlier recording in that file has now. */
  record(file: string, includeBodies: boolean, onError: (message: string) => void): string | undefined {
    this.stopRecording();
    const {
      journal,
      client: { bodies },
      redactor,
    } = this.session;
    const fail = (message: string): void => {
      this.stopRecording();
      onError(message);
    };
    let earlier: string | undefined;
    this.recorder = {
      file,
      writer: new RecordingWriter({
        file,
        server: this.definition.name,
        journal,
        bodies,
        redactor,
        includeBodies,
        onSetAside: (name) => (earlier = name),
        onError: fail,
      }),
    };
    this.onChange();
    return earlier;
  }

  stopRecording(): void {
    this.recorder?.writer.close();
    this.recorder = undefined;
    this.onChange();
  }

  async watch(plan: WatchPlan): Promise<WatchProgress> {
    this.stopWatching();
    const watching: Inspection['watching'] = (this.watching = { stop: new AbortController() });
    const progress = await watch(this.session, plan, watching.stop.signal, (latest) => {
      watching.progress = latest;
      this.onChange();
    });
    if (this.watching === watching) this.stopWatching();
    return progress;
  }

  stopWatching(): void {
    this.watching?.stop.abort();
    this.watching = undefined;
    this.onChange();
  }

  async dispose(): Promise<void> {
    this.stopWatching();
    await Promise.all([this.session.disconnect(), this.playback?.dispose()]);
    this.stopRecording();
    this.findings.dispose();
  }
}
