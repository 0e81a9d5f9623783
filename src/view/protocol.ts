import type { Finding, Report } from '../audit/report';
import type { BodyId, Millis } from '../cache/entry';
import type { WatchProgress } from '../tuning/watch';
import type { Traffic } from '../tuning/what-if';
import type { Detail, ItemLine } from './detail';
import type { MetricsView } from './metrics';
import type { Outcome } from './outcomes';
import type { Row } from './rows';
import type { ServerStatus } from './status';
import type { TimelineView } from './timeline';

/** The commands that the panel may run. */
export const PANEL_COMMANDS = [
  'access',
  'accessConsistent',
  'addIdentity',
  'addServer',
  'advanceClock',
  'audit',
  'callTool',
  'clearCache',
  'closeRecording',
  'compare',
  'connect',
  'copyReport',
  'disconnect',
  'dismissOutcome',
  'enterToken',
  'openBody',
  'openDemo',
  'openToolResult',
  'readResource',
  'refetch',
  'restart',
  'saveRecording',
  'showLog',
  'signIn',
  'signOut',
  'simulateChangedToken',
  'simulateNotification',
  'simulateRejectedCursor',
  'simulateStorm',
  'simulateStreamDrop',
  'simulateUnreachable',
  'stopRecording',
  'stopWatching',
  'switchIdentity',
  'tapServer',
  'toggleRule',
  'watch',
] as const;

export type PanelCommand = (typeof PANEL_COMMANDS)[number];

export const VIEW_NAMES = ['Entries', 'Timeline', 'Findings', 'Tuning', 'Metrics'] as const;
export type ViewName = (typeof VIEW_NAMES)[number];

export const CLOCK_STEPS_MS = [10_000, 30_000, 60_000, 300_000, 3_600_000, 86_400_000];

export interface PlaybackView {
  /** A tap is still writing the file. */
  readonly isLive: boolean;
  readonly hasBodies: boolean;
  readonly warnings: readonly string[];
}

export interface ServerView extends ServerStatus {
  readonly name: string;
  readonly endpoint: string;
  /** Whom the user acts as. */
  readonly identity: string;
  readonly note?: string;
  readonly maySignIn: boolean;
  readonly mayEnterToken: boolean;
  /** Grows when the findings change, so that they need not travel with every update. */
  readonly findingsVersion: number;
  readonly hasAudit: boolean;
  readonly disabledRules: readonly string[];
  readonly playback?: PlaybackView;
  /** Its events are a real host's, so the state of the cache is inferred. */
  readonly isTapped?: boolean;
  readonly recordingTo?: string;
  readonly watch?: WatchProgress;
  readonly outcome?: Outcome;
}

/** A view to show, or a row or group to select, because the user chose it elsewhere. */
export interface Reveal {
  readonly view?: ViewName;
  readonly id?: string;
}

/** Either a snapshot, or the changes since the last update. */
export interface Update {
  readonly now: Millis;
  readonly serverNames: readonly string[];
  readonly server?: ServerView;
  readonly isSnapshot: boolean;
  /** More rows follow at once. */
  readonly hasMore: boolean;
  readonly rows: readonly Row[];
  readonly removedIds: readonly string[];
  readonly reveal?: Reveal;
}

/** What the webview calls. The host validates every argument. */
export interface HostApi {
  /** Asks for a snapshot, and for changes from then on. `null` leaves the choice of server as it is. */
  watch(server: string | null): void;
  select(id: string): void;
  detail(id: string, historyLines: number): Detail | undefined;
  items(id: string): readonly ItemLine[];
  findings(): readonly Finding[];
  checks(): Pick<Report, 'passed' | 'notChecked' | 'notes'> | undefined;
  timeline(ids: readonly string[], from: Millis, to: Millis): TimelineView | undefined;
  traffic(subjectId: string): Traffic | undefined;
  metrics(): MetricsView | undefined;
  openDiff(id: string, before: BodyId, after: BodyId): Promise<void>;
  run(command: PanelCommand, args: Readonly<Record<string, unknown>>): Promise<void>;
}

/** What the host calls. */
export interface WebviewApi {
  update(update: Update): void;
  /** The panel is visible again, and has missed updates. */
  resume(): void;
}
