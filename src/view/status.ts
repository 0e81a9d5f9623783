import type { Gap } from '../cache/history';
import type { ListenFilter, TransportKind } from '../client/connection';
import type { Link, LinkState } from '../client/link';
import type { Listening } from '../client/listener';
import type { Session } from '../client/session';
import type { ServerView } from './protocol';
import { count, visible } from './text';

export interface LinkStatus {
  readonly identity: string;
  readonly state: LinkState['kind'];
  readonly error?: string;
  readonly protocolVersion?: string;
  readonly hasHints?: boolean;
  readonly transport?: TransportKind;
  readonly listening?: ListeningStatus;
}

export interface ListeningStatus extends Pick<Listening, 'state' | 'error'> {
  readonly asked: string;
  readonly acknowledged: string;
}

export interface ServerStatus {
  /** The link that speaks for the server: the healthiest one. */
  readonly main: LinkStatus;
  readonly links: readonly LinkStatus[];
  /** More than one identity has been seen, so entries should say whose they are. */
  readonly hasIdentities: boolean;
  readonly gaps: readonly Gap[];
  readonly skippedMs: number;
  readonly droppedEvents: number;
  readonly unreachable: boolean;
}

const BY_HEALTH: readonly LinkState['kind'][] = ['connected', 'connecting', 'failed', 'disconnected'];
const GAPS_SHOWN = 5;

const LISTENING_LABELS: Readonly<Record<Listening['state'], string>> = {
  none: 'no notifications offered',
  listening: 'listening',
  refused: 'listening refused',
  reconnecting: 'stream dropped',
};

export function statusOf(session: Session | undefined, identities: readonly string[]): ServerStatus {
  const links = identities.map((identity) => linkStatus(identity, session?.links.get(identity)));
  return {
    main: links.reduce((best, link) =>
      BY_HEALTH.indexOf(link.state) < BY_HEALTH.indexOf(best.state) ? link : best,
    ),
    links,
    hasIdentities: (session?.journal.history.identities.size ?? 0) > 1,
    gaps: session?.journal.history.gaps.slice(-GAPS_SHOWN) ?? [],
    skippedMs: session?.journal.cache.skippedMs ?? 0,
    droppedEvents: session?.journal.droppedEvents ?? 0,
    unreachable: session?.simulate.unreachable ?? false,
  };
}

/** Such as `2026-07-28 · stdio · listening`. */
export function statusLabel({
  main,
  playback,
  isTapped,
}: Pick<ServerView, 'main' | 'playback' | 'isTapped'>): string {
  const { state, protocolVersion, transport, listening } = main;
  if (playback !== undefined) return `${playback.isLive ? 'live' : 'ended'}${isTapped ? ' · inferred' : ''}`;
  if (listening === undefined) return state;
  return `${visible(protocolVersion ?? '')} · ${transport} · ${LISTENING_LABELS[listening.state]}`;
}

function linkStatus(identity: string, link: Link | undefined): LinkStatus {
  const state = link?.state ?? { kind: 'disconnected' };
  if (state.kind === 'failed') return { identity, state: state.kind, error: state.failure.message };
  if (state.kind !== 'connected') return { identity, state: state.kind };
  const { protocolVersion, hasHints, transport } = state.connection;
  const { asked, acknowledged, ...rest } = state.listener.status;
  const listening = { ...rest, asked: describeFilter(asked), acknowledged: describeFilter(acknowledged) };
  return { identity, state: state.kind, protocolVersion, hasHints, transport, listening };
}

function describeFilter(filter: ListenFilter): string {
  const uris = filter.resourceSubscriptions?.length ?? 0;
  const parts = [
    filter.toolsListChanged && 'tools',
    filter.promptsListChanged && 'prompts',
    filter.resourcesListChanged && 'resources',
    uris > 0 && count(uris, 'URI'),
  ];
  return parts.filter(Boolean).join(', ') || 'nothing';
}
