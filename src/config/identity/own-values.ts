import type { Endpoint, Identity, Overrides } from '../definition';
import { type Expand, expandValues } from '../resolve';
import { inputsUsedIn } from '../variables';
import { fieldsOf, keyOf } from './fields';

/** What an identity brings, resolved and sorted by how it takes effect. */
export interface OwnValues {
  /** Whole headers or variables. */
  readonly fields: Overrides;
  /** Its own answers to the definition's inputs. */
  readonly answers: ReadonlyMap<string, string>;
  /** For other places, or for fields that the definition does not name. */
  readonly others: Overrides;
  /** Whether it is to send the definition's own value in a place. */
  shares(place: string): boolean;
}

export async function ownValuesOf(
  identity: Identity,
  endpoint: Endpoint,
  expand: Expand,
): Promise<OwnValues> {
  const laidOver = (endpoint.transport === 'stdio' ? identity.env : identity.headers) ?? {};
  const fields = { ...(await expandValues(laidOver, expand, 'vscode')) };
  const answers = new Map<string, string>();
  const others: Record<string, string | null> = {};
  const declared = Object.keys(fieldsOf(endpoint)).map((field) => keyOf(endpoint, field));
  for (const [place, value] of Object.entries(
    await expandValues(identity.credentials ?? {}, expand, 'vscode'),
  )) {
    const input = inputsUsedIn(endpoint).find((id) => [id, `input:${id}`].includes(place));
    if (declared.includes(keyOf(endpoint, place))) fields[place] = value;
    else if (input === undefined) others[place] = value;
    else if (value) answers.set(input, value);
  }
  const shared = identity.share?.map((place) => keyOf(endpoint, place));
  return { fields, answers, others, shares: (place) => shared?.includes(keyOf(endpoint, place)) === true };
}
