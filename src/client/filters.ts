import type { Subject } from '../cache/keys';
import { type NotificationMethod, NOTIFICATIONS, RESOURCE_UPDATED } from '../cache/methods';
import type { Capabilities, ListenFilter } from './connection';

/** The field of a filter that asks for each list's notification. */
const LIST_FLAGS = {
  'notifications/tools/list_changed': 'toolsListChanged',
  'notifications/prompts/list_changed': 'promptsListChanged',
  'notifications/resources/list_changed': 'resourcesListChanged',
} as const;

/** Asks for every list change that a server advertises. */
export function listFilterFor({ tools, prompts, resources }: Capabilities): ListenFilter {
  return {
    ...(tools?.listChanged === true && { toolsListChanged: true }),
    ...(prompts?.listChanged === true && { promptsListChanged: true }),
    ...(resources?.listChanged === true && { resourcesListChanged: true }),
  };
}

/** An update may name a sub-resource, so any subscription to a URI may be the one that asked for it. */
export function asksFor(filter: ListenFilter, method: NotificationMethod): boolean {
  return method === RESOURCE_UPDATED
    ? (filter.resourceSubscriptions?.length ?? 0) > 0
    : filter[LIST_FLAGS[method]] === true;
}

export function subjectsOnlyIn(filter: ListenFilter, other: ListenFilter): Subject[] {
  const otherUris = new Set(other.resourceSubscriptions);
  const lists = (Object.keys(LIST_FLAGS) as (keyof typeof LIST_FLAGS)[])
    .filter((notification) => asksFor(filter, notification) && !asksFor(other, notification))
    .flatMap((notification) => NOTIFICATIONS[notification].map((method): Subject => ({ method })));
  const uris = (filter.resourceSubscriptions ?? []).filter((uri) => !otherUris.has(uri));
  return [...lists, ...uris.map((uri): Subject => ({ method: 'resources/read', uri }))];
}
