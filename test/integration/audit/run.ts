import { audit, type AuditOptions } from '../../../src/audit/audit';
import { connectorFor } from '../harness';

export function auditOf(entry: object, options: Partial<AuditOptions> = {}) {
  return audit({
    server: 'test',
    connector: connectorFor(entry),
    identities: ['default'],
    log: () => undefined,
    ...options,
  });
}

export const summaries = ({ findings }) =>
  findings.map(({ severity, rule, method }) => [severity, rule, method].filter(Boolean).join(' '));
export const serious = (report) => summaries(report).filter((finding) => !finding.startsWith('info'));
