import type { Rule } from '../rule';
import { CALLER_RULES } from './callers';
import { CHANGE_RULES } from './changes';
import { HINT_RULES } from './hints';
import { HOST_RULES } from './host';
import { PAGE_RULES } from './pages';
import { PROTOCOL_RULES } from './protocol';

export const SEVERITIES = ['error', 'warning', 'info'] as const;

/** The most severe come first. */
export const RULES: readonly Rule[] = [
  ...HINT_RULES,
  ...PROTOCOL_RULES,
  ...CALLER_RULES,
  ...PAGE_RULES,
  ...CHANGE_RULES,
  ...HOST_RULES,
].sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));

export function specUrl({ spec }: Rule): string {
  return `https://modelcontextprotocol.io/specification/2026-07-28/${spec}`;
}
