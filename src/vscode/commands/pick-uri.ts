import { isJsonObject } from '../../cache/json';
import { type ListMethod, METHODS } from '../../cache/methods';
import { askText, type Choice, pick, required } from '../prompts';
import type { Server } from '../server';

/** Offers the listed resources and templates as they are cached, so that choosing sends no request. */
export async function pickUri(server: Server, identity: string): Promise<string> {
  const choices = (
    method: ListMethod,
    toUri: (id: string) => Promise<string>,
  ): Choice<() => Promise<string>>[] =>
    server.session.cachedItems(identity, { method }).flatMap((item) => {
      const { [METHODS[method].idField]: id, name } = isJsonObject(item) ? item : {};
      if (typeof id !== 'string') return [];
      return { label: id, description: typeof name === 'string' ? name : undefined, value: () => toUri(id) };
    });
  const finish = await pick('Which resource?', [
    ...choices('resources/list', (uri) => Promise.resolve(uri)),
    ...choices('resources/templates/list', fillTemplate),
    { label: 'Type a URI…', value: () => askText('The URI to read', { validateInput: required }) },
  ]);
  return finish();
}

async function fillTemplate(text: string): Promise<string> {
  const { UriTemplate } = await import('../../mcp/index');
  const template = new UriTemplate(text);
  const values = new Map<string, string>();
  for (const name of new Set(template.variableNames)) {
    const value = await askText(`The value of "${name}" in ${text}`);
    if (value !== '') values.set(name, value);
  }
  return template.expand(Object.fromEntries(values));
}
