import { setTimeout as sleep } from 'node:timers/promises';
import { type Slot, slotId, type Subject } from '../cache/keys';
import { canonicalJson, isJsonObject, type JsonObject } from '../cache/json';
import { failureOf } from './connection';
import { exchange } from './exchange';
import type { CallOptions, Session } from './session';

export interface ToolCall {
  readonly identity: string;
  readonly name: string;
  readonly arguments: JsonObject;
}

export interface ToolCallOutcome {
  readonly result?: JsonObject;
  /** Why the call failed, whether by an error or by a result with `isError`. */
  readonly error?: string;
  /** After a failure: how the tool's schema in the refreshed list compares with the one that we had. */
  readonly schema?: 'same' | 'changed' | 'removed' | 'unknown';
  /** What notifications made stale during the call and just after it. */
  readonly invalidated: readonly Slot[];
}

const TOOLS: Subject = { method: 'tools/list' };
/** Notifications travel on a stream of their own, and may arrive after the result. */
const SETTLE_MS = 400;

/** The tools to choose from. A new token drops a private list, and the call needs the tool's definition. */
export async function loadTools(
  session: Session,
  identity: string,
  options: CallOptions,
): Promise<ReturnType<typeof cachedTools>> {
  const { capabilities } = await session.connectionOf(identity, options);
  if (capabilities.tools && session.journal.cache.entries.chain(identity, TOOLS).length === 0) {
    // A failure shows in the entry's history, and a tool can still be called by its name.
    await session.client.refresh({ identity, subject: TOOLS }, options).catch(() => undefined);
  }
  return cachedTools(session, identity);
}

function cachedTools(session: Session, identity: string): (JsonObject & { name: string })[] {
  return session
    .cachedItems(identity, TOOLS)
    .filter(
      (item): item is JsonObject & { name: string } => isJsonObject(item) && typeof item.name === 'string',
    );
}

/** Calls a tool once, and never again unasked. A failure refreshes the tool list, which may be out of date. */
export async function callTool(
  session: Session,
  call: ToolCall,
  options: CallOptions = {},
): Promise<ToolCallOutcome> {
  const { identity, name } = call;
  const findTool = (): JsonObject | undefined =>
    cachedTools(session, identity).find((tool) => tool.name === name);
  const tool = (await loadTools(session, identity, options)).find((each) => each.name === name);
  const connection = await session.connectionOf(identity, options);
  const invalidated = new Map<string, Slot>();
  const unsubscribe = session.journal.subscribe(({ origin }, { changes }) => {
    for (const {
      slot: { subject, owner, page },
      reason,
    } of origin === 'live' ? changes : []) {
      const slot = { subject, owner, page };
      if (reason.cause === 'notification') invalidated.set(slotId(slot), slot);
    }
  });

  let outcome: Pick<ToolCallOutcome, 'result' | 'error'>;
  try {
    const { result } = await exchange(
      connection,
      'tools/call',
      { name, arguments: call.arguments },
      { ...options, tool },
    );
    outcome = { result, ...(result.isError === true && { error: 'The tool reported an error.' }) };
  } catch (error) {
    const { kind, message, neededScope } = failureOf(error);
    if (kind === 'cancelled' || neededScope !== undefined) throw error;
    outcome = { error: message };
  } finally {
    await sleep(SETTLE_MS);
    unsubscribe();
  }
  if (outcome.error === undefined) return { ...outcome, invalidated: [...invalidated.values()] };

  session.journal.record({
    type: 'invalidation',
    cause: 'tool-error',
    selector: { ...TOOLS, identity },
    detail: name,
  });
  const schema = await session.client.refresh({ identity, subject: TOOLS }, options).then(
    () => compareSchemas(tool, findTool()),
    () => 'unknown' as const,
  );
  return { ...outcome, schema, invalidated: [...invalidated.values()] };
}

function compareSchemas(
  before: JsonObject | undefined,
  after: JsonObject | undefined,
): ToolCallOutcome['schema'] {
  if (after === undefined) return 'removed';
  const schemas = (tool?: JsonObject): string => canonicalJson([tool?.inputSchema, tool?.outputSchema]);
  return schemas(before) === schemas(after) ? 'same' : 'changed';
}
