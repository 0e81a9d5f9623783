import type { Subject } from '../cache/keys';
import { isList } from '../cache/methods';
import type { Group } from './groups';
import type { Row } from './rows';

export type Target = Subject & { readonly page?: number; readonly identity?: string };

/** The command arguments that name a row or a group. A shared one leaves the identity to the user's choice. */
export function targetOf(item: Row | Group): Target {
  const page = 'page' in item && isList(item.subject.method) ? item.page : undefined;
  return { ...item.subject, page, identity: item.owner };
}
