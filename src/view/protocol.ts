import type { BodyId, Millis } from '../cache/entry';
import type { Detail, ItemLine } from './detail';
import type { Row } from './rows';
import type { ServerStatus } from './status';

/** The commands that the panel may run. */
export const PANEL_COMMANDS = [
  'access',
  'addServer',
  'advanceClock',
  'clearCache',
  'connect',
  'disconnect',
  'openBody',
  'openDemo',
  'readResource',
  'refetch',
  'restart',
  'showLog',
  'simulateNotification',
] as const;

export type PanelCommand = (typeof PANEL_COMMANDS)[number];

export const CLOCK_STEPS_MS = [10_000, 30_000, 60_000, 300_000, 3_600_000, 86_400_000];

export interface ServerView extends ServerStatus {
  readonly name: string;
  readonly endpoint: string;
  /** Whom the user acts as. */
  readonly identity: string;
  readonly note?: string;
}

/** Either a snapshot, or the changes since the last update. */
export interface Update {
  readonly now: Millis;
  readonly serverNames: readonly string[];
  readonly server?: ServerView;
  readonly isSnapshot: boolean;
  readonly rows: readonly Row[];
  readonly removedIds: readonly string[];
  /** A row or group to select, because the user chose it elsewhere. */
  readonly reveal?: string;
}

/** What the webview calls. The host validates every argument. */
export interface HostApi {
  /** Asks for a snapshot, and for changes from then on. */
  watch(server: string | null): void;
  select(id: string): void;
  detail(id: string, historyLines: number): Detail | undefined;
  items(id: string): readonly ItemLine[];
  openDiff(id: string, before: BodyId, after: BodyId): Promise<void>;
  run(command: PanelCommand, args: Readonly<Record<string, unknown>>): Promise<void>;
}

/** What the host calls. */
export interface WebviewApi {
  update(update: Update): void;
  /** The panel is visible again, and has missed updates. */
  resume(): void;
}
