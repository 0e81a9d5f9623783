import { expect, test } from 'vitest';
import { compareItems, itemsOf } from '../../src/cache/content';

const [a, b] = [{ name: 'a', schema: { x: 1, y: 2 } }, { name: 'b' }];

test.each([
  ['same', [a, b], {}],
  ['moved', [b, a], {}],
  ['moved', [{ name: 'a', schema: { y: 2, x: 1 } }, b], {}],
  ['changed', [{ ...a, schema: {} }, { name: 'c' }], { added: ['c'], removed: ['b'], modified: ['a'] }],
  ['changed', [a, b, b], { modified: ['b'] }],
  ['changed', [a, b, null], { added: ['(no name)'] }],
])('finds a list %s', (kind, after, differences) => {
  expect(compareItems('tools/list', [a, b], after)).toEqual({
    kind,
    added: [],
    removed: [],
    modified: [],
    ...differences,
  });
});

test('leaves hints and metadata out of the content', () => {
  expect(itemsOf('server/discover', { capabilities: {}, ttlMs: 5, cacheScope: 'public', _meta: {} })).toEqual(
    [{ capabilities: {} }],
  );
});
