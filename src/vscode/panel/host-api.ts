import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { redacted } from '../../audit/report';
import { trafficOf } from '../../tuning/what-if';
import { detailOf, itemLines } from '../../view/detail';
import { metricsOf } from '../../view/metrics';
import { type HostApi, PANEL_COMMANDS } from '../../view/protocol';
import { type Row, rowsOf } from '../../view/rows';
import { timelineView } from '../../view/timeline';
import { Gesture } from '../commands/invocation';
import type { Documents } from '../documents';
import { reportError } from '../errors';
import type { Server } from '../server';

export interface PanelHost {
  readonly documents: Documents;
  server(): Server | undefined;
  watch(server: string | undefined): void;
  onSelect(server: Server, id: string): void;
}

const id = z.string();
const positive = z.int().check(z.positive());

/** What the webview may ask for. It draws a server's text, so nothing that it sends is taken on trust. */
export function createHostApi(host: PanelHost): HostApi {
  const withRow = <T>(rowId: unknown, use: (server: Server, row: Row) => T): T | undefined => {
    const server = host.server();
    const [row] = server?.sessionIfStarted ? rowsOf(server.session.journal, [id.parse(rowId)]) : [];
    return server && row && use(server, row);
  };
  return {
    watch: (name) => host.watch(z.nullable(id).parse(name) ?? undefined),
    select: (rowId) => {
      const server = host.server();
      if (server !== undefined) host.onSelect(server, id.parse(rowId));
    },
    detail: (rowId, lines) =>
      withRow(rowId, ({ name, session }, row) => detailOf(name, session, row, positive.parse(lines))),
    items: (rowId) => withRow(rowId, ({ session }, { entry }) => entry && itemLines(session, entry)) ?? [],
    findings: () => host.server()?.findingsIfStarted?.current ?? [],
    checks: () => host.server()?.findingsIfStarted?.checks(),
    timeline: (ids, from, to) => {
      const { timeline, session } = host.server()?.inspectionIfStarted ?? {};
      const window = { from: z.number().parse(from), to: z.number().parse(to) };
      return (
        timeline && session && timelineView(timeline, z.array(id).parse(ids), window, session.journal.now())
      );
    },
    traffic: (subject) => {
      const { timeline, session } = host.server()?.inspectionIfStarted ?? {};
      const track = timeline?.tracks.get(id.parse(subject));
      // Its URI goes into a snippet, and that to the clipboard.
      return (
        timeline &&
        session &&
        track && { ...trafficOf(timeline, track), subject: redacted(track.subject, session.redactor) }
      );
    },
    metrics: () => {
      const journal = host.server()?.sessionIfStarted?.journal;
      return journal && metricsOf(journal);
    },
    openDiff: async (rowId, before, after) => {
      await withRow(rowId, (server, row) =>
        host.documents
          .diffBodies(server, row, positive.parse(before), positive.parse(after))
          .catch((error: Error) => reportError(error.message)),
      );
    },
    run: async (command, args) => {
      const gesture = new Gesture({ ...z.record(id, z.unknown()).parse(args), server: host.server()?.name });
      await vscode.commands.executeCommand(`mcpCache.${z.enum(PANEL_COMMANDS).parse(command)}`, gesture);
    },
  };
}
