import { expect, test } from 'vitest';
import { exampleFor } from '../../src/view/example';

test('prefills the required arguments and those with a default', () => {
  const properties = {
    text: { type: 'string' },
    size: { type: ['integer', 'null'], minimum: 1 },
    mode: { enum: ['fast', 'slow'] },
    nested: { anyOf: [{ properties: { on: { type: 'boolean' } }, required: ['on'] }] },
    units: { default: 'metric' },
    optional: { type: 'string' },
  };
  expect(exampleFor({ properties, required: ['text', 'size', 'mode', 'nested'] })).toEqual({
    text: '',
    size: 1,
    mode: 'fast',
    nested: { on: false },
    units: 'metric',
  });
});
