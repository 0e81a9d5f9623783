/** The six cacheable methods. Others may carry a `ttlMs` too, with another meaning. */
export const METHODS = {
  'server/discover': { itemsField: undefined, idField: undefined, noun: 'result' },
  'tools/list': { itemsField: 'tools', idField: 'name', noun: 'tool' },
  'prompts/list': { itemsField: 'prompts', idField: 'name', noun: 'prompt' },
  'resources/list': { itemsField: 'resources', idField: 'uri', noun: 'resource' },
  'resources/templates/list': { itemsField: 'resourceTemplates', idField: 'uriTemplate', noun: 'template' },
  'resources/read': { itemsField: 'contents', idField: 'uri', noun: 'part' },
} as const;

export type Method = keyof typeof METHODS;
export type ListMethod = Extract<Method, `${string}/list`>;

export const METHOD_NAMES = Object.keys(METHODS) as Method[];

export function isList(method: Method): method is ListMethod {
  return method.endsWith('/list');
}

export const RESOURCE_UPDATED = 'notifications/resources/updated';

/** The lists that each notification covers. An updated resource covers reads, and never a list. */
export const NOTIFICATIONS = {
  'notifications/tools/list_changed': ['tools/list'],
  'notifications/prompts/list_changed': ['prompts/list'],
  'notifications/resources/list_changed': ['resources/list', 'resources/templates/list'],
  [RESOURCE_UPDATED]: [],
} as const satisfies Record<string, readonly ListMethod[]>;

export type NotificationMethod = keyof typeof NOTIFICATIONS;

export const NOTIFICATION_NAMES = Object.keys(NOTIFICATIONS) as NotificationMethod[];

export function isNotificationMethod(method: string): method is NotificationMethod {
  return Object.hasOwn(NOTIFICATIONS, method);
}

export function notificationCovering(method: Method): NotificationMethod | undefined {
  if (method === 'resources/read') return RESOURCE_UPDATED;
  return NOTIFICATION_NAMES.find((name) => NOTIFICATIONS[name].some((list) => list === method));
}
