/** The recorder's thread. Parsing, hashing and writing happen here, so they neither slow nor break the relay. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import * as z from 'zod/mini';
import { MIB } from '../cache/limits';
import { NOTIFICATION_NAMES } from '../cache/methods';
import { RecordingWriter } from '../recording/writer';
import { type Announcement, createTapFolder, TAP_FOLDER, tidyTapFolder } from './announcements';
import { Observer } from './observer';
import type { Instruction, RecorderOptions, Report } from './protocol';

const FILE_BYTES = 32 * MIB;
const WAKE_MS = 50;

const injectSchema = z.object({ method: z.literal(NOTIFICATION_NAMES), uri: z.optional(z.string()) });

const { name, transport, out, includeBodies, secrets, backlog } = workerData as RecorderOptions;
const relay = parentPort as MessagePort;
const instruct = (instruction: Instruction): void => relay.postMessage(instruction);
const warn = (message: string): void => instruct({ kind: 'warn', message });

const id = `${process.pid}-${randomBytes(4).toString('hex')}`;
const file = path.resolve(out ?? path.join(TAP_FOLDER, `${id}.jsonl`));
const announcementFile = path.join(TAP_FOLDER, `${id}.json`);
const observer = new Observer(transport, Date.now());
const { journal, bodies, redactor } = observer;
const editors = new Set<Socket>();
const control = createServer(serveEditor);

/** Each line from an editor is a notification to inject. An empty line to it says that there is more to read. */
function serveEditor(socket: Socket): void {
  editors.add(socket.on('error', () => undefined).on('close', () => editors.delete(socket)));
  createInterface({ input: socket })
    .on('error', () => undefined)
    .on('line', (line) => {
      try {
        const deliveries = observer.inject(injectSchema.parse(JSON.parse(line)), Date.now());
        for (const { channel, message } of deliveries) instruct({ kind: 'inject', channel, message });
        socket.write(`${deliveries.length}\n`);
      } catch {
        socket.destroy();
      }
    });
}

async function announce(): Promise<void> {
  createTapFolder();
  const socket =
    process.platform === 'win32' ? `\\\\.\\pipe\\mcp-cache-tap-${id}` : path.join(TAP_FOLDER, `${id}.sock`);
  await once(control.listen(socket), 'listening');
  const announcement: Announcement = {
    name: redactor.redact(name),
    pid: process.pid,
    file,
    socket,
    transport,
  };
  writeFileSync(announcementFile, JSON.stringify(announcement), { mode: 0o600 });
  // Another tap may be tidying the same files.
  await tidyTapFolder().catch(() => undefined);
}

redactor.add(...secrets);
if (out === undefined) createTapFolder();
const writer = new RecordingWriter({
  file,
  server: name,
  journal,
  bodies,
  redact: redactor.redact,
  includeBodies,
  maxBytes: FILE_BYTES,
  onError: warn,
});
const announced = announce().catch((error: Error) =>
  warn(`The editor will not see this tap: ${error.message}`),
);

let wake: NodeJS.Timeout | undefined;
journal.subscribe(() => {
  wake ??= setTimeout(() => {
    wake = undefined;
    for (const editor of editors) if (!editor.writableNeedDrain) editor.write('\n');
  }, WAKE_MS);
});

relay.on('message', (reports: readonly Report[] | 'stop') => {
  if (reports === 'stop') {
    writer.close();
    void announced.then(() => {
      rmSync(announcementFile, { force: true });
      control.close();
      process.exit();
    });
    return;
  }
  for (const report of reports) {
    observer.hear(report);
    if (report.kind === 'data') Atomics.sub(backlog, 0, report.bytes.length);
  }
});
