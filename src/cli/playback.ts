import { getHeapStatistics } from 'node:v8';
import { Journal } from '../cache/journal';
import { LIMITS } from '../cache/limits';
import { BodyStore } from '../client/bodies';
import { RecordingReader } from '../recording/reader';
import { tell } from './output';

/** Nobody looks back from here, and the projections sum up what goes. */
const KEPT_EVENTS = 30_000;
/** Parsed, a body takes several times the room of its JSON. */
const HEAP_PER_BODY_BYTE = 8;

/** Streams a whole run into a projection, which `attach` makes before the first event. */
export async function playRecording<T>(
  file: string,
  attach: new (journal: Journal, itemsOf: BodyStore['peekItems'], comparesAtOnce: boolean) => T,
): Promise<{ projection: T; reader: RecordingReader }> {
  const journal = new Journal((): number => reader.endsAt, false, KEPT_EVENTS);
  const affordable = Math.floor(getHeapStatistics().heap_size_limit / HEAP_PER_BODY_BYTE);
  const bodies = new BodyStore(journal, Math.min(LIMITS.bodyBytesPerServer, affordable));
  const projection = new attach(journal, (body) => bodies.peekItems(body), true);
  const reader = new RecordingReader(file, journal, bodies);
  await reader.readAll();
  for (const warning of reader.warnings) tell(`${file}: ${warning}`);
  return { projection, reader };
}
