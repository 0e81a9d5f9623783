import { CANCELLED, FailureError, type Log } from '../client/connection';
import type { Connector } from '../client/link';
import { Session } from '../client/session';
import type { Redactor } from '../credentials/redactor';
import { Auditor } from './auditor';
import { Probes, SECOND_CONNECTION } from './probes';
import { type Finding, redacted, redactedButForPlaces, type Report } from './report';

export interface AuditOptions {
  readonly server: string;
  readonly connector: Connector;
  readonly log: Log;
  readonly redactor?: Redactor;
  /** The first is audited, and the others are compared with it. */
  readonly identities: readonly [string, ...string[]];
  /** How many listed resources to read, besides `uris`. */
  readonly reads?: number;
  readonly uris?: readonly string[];
  /** How long to listen for notifications. */
  readonly waitMs?: number;
  readonly signal?: AbortSignal;
  readonly interactive?: boolean;
  readonly onProgress?: (step: string) => void;
  /** Gets the findings with their places unmasked, for marking entries on screen. */
  readonly onFindings?: (findings: readonly Finding[]) => void;
}

export const DEFAULT_READS = 10;
const DEFAULT_WAIT_MS = 2_000;

/** Probes a server over connections and a cache of its own. It never calls a tool. */
export async function audit(options: AuditOptions): Promise<Report> {
  const { server, connector, log, redactor, signal, interactive, onProgress } = options;
  const [identity, ...others] = options.identities;
  const session = new Session({
    name: server,
    sharesPublic: false,
    log,
    redactor,
    connector: (name, ...rest) => connector(name === SECOND_CONNECTION ? identity : name, ...rest),
  });
  const auditor = new Auditor(session.journal, (body) => session.client.bodies.peekItems(body));
  const probes = new Probes(session, auditor, identity, { signal, interactive });
  const step = async (label: string, work: () => Promise<unknown>): Promise<void> => {
    onProgress?.(label);
    await work();
    if (signal?.aborted) throw new FailureError(CANCELLED);
  };

  for (const uri of options.uris ?? []) session.redactor.addUri(uri);
  try {
    await step('Connecting and listing', () => probes.connect(others));
    await step('Reading resources', () => probes.read(options.reads ?? DEFAULT_READS, options.uris ?? []));
    await step('Comparing connections', () => probes.compareWith(SECOND_CONNECTION));
    for (const other of others) await step(`Comparing with ${other}`, () => probes.compareWith(other));
    await step('Trying a made-up cursor', () => probes.sendMadeUpCursors());
    await step('Listening for notifications', () => probes.listen(options.waitMs ?? DEFAULT_WAIT_MS));

    const report = auditor.report(server, identity);
    const notes =
      probes.waitedMs > 0
        ? [`The audit waited ${(probes.waitedMs / 1_000).toFixed(1)} s for notifications.`]
        : [];
    const notChecked = [...probes.skipped].map(([what, reason]) => ({ what, reason }));
    const missing = probes.missing.filter(
      (what) => !report.findings.some(({ method, severity }) => method === what && severity !== 'info'),
    );
    options.onFindings?.(redactedButForPlaces(report.findings, session.redactor));
    return redacted(
      {
        ...report,
        missing,
        notChecked: [...notChecked, ...report.notChecked],
        notes: [...report.notes, ...probes.notes, ...notes],
      },
      session.redactor,
    );
  } catch (error) {
    throw signal?.aborted ? new FailureError(CANCELLED) : error;
  } finally {
    await session.disconnect();
  }
}
