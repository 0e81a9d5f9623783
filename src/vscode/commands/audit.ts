import * as vscode from 'vscode';
import { audit } from '../../audit/audit';
import { withoutRules } from '../../audit/auditor';
import type { Finding, Report } from '../../audit/report';
import { RULES } from '../../audit/rules';
import { toMarkdown } from '../../view/markdown';
import { createConnector } from '../connector';
import { flash, pick } from '../prompts';
import type { Server } from '../server';
import { disabledRules, SECTION, settingToEdit } from '../settings';
import type { Invocation } from './invocation';
import type { Commands, Workbench } from './register';

export const auditCommands: Commands = {
  async audit(invocation, workbench) {
    await workbench.registry.reload();
    return runAudit(invocation, await invocation.server(), workbench);
  },

  async openFaultyDemo(invocation, workbench) {
    const server = await workbench.demo.show('faulty', workbench.registry);
    workbench.panel.open(server, { view: 'Findings' });
    await invocation.work('Starting the faulty demo server', (options) =>
      server.session.connect(undefined, options),
    );
    await runAudit(invocation, server, workbench);
  },

  async copyReport(invocation) {
    const server = await invocation.server();
    const markdown = toMarkdown(server.findings.report());
    await vscode.env.clipboard.writeText(markdown);
    flash('The report is on the clipboard, as Markdown.');
    return markdown;
  },

  async toggleRule(invocation) {
    const { name } = await invocation.server();
    const off = disabledRules(name);
    const choices = RULES.map(({ id, when }) => ({
      label: id,
      description: off.includes(id) ? 'off' : 'on',
      detail: when,
      value: id,
    }));
    const rule = await invocation.arg('rule', () =>
      pick(`Switch which rule on or off for ${name}?`, choices),
    );
    if (!RULES.some(({ id }) => id === rule)) throw new Error(`There is no rule named "${rule}".`);
    const others = off.filter((id) => id !== rule);
    const { target, value } = settingToEdit('disabledRules');
    const rules = (invocation.args.enabled ?? off.includes(rule)) ? others : [...others, rule];
    await vscode.workspace
      .getConfiguration(SECTION)
      .update('disabledRules', { ...value, [name]: rules }, target);
  },
};

async function runAudit(invocation: Invocation, server: Server, workbench: Workbench): Promise<Report> {
  const { name, definition } = server;
  if (definition.recording !== undefined) return server.findings.report();
  const identity = invocation.identity(server);
  let findings: readonly Finding[] = [];
  const report = await invocation.work(`Auditing ${name}`, ({ signal, interactive, onProgress }) =>
    audit({
      server: name,
      connector: createConnector(() => definition, workbench),
      identities: [identity, ...server.identities.filter((other) => other !== identity)],
      log: (level, message) => server.log(level, `audit: ${message}`),
      redactor: server.redactor,
      reads: invocation.args.reads,
      signal,
      interactive,
      onProgress,
      onFindings: (found) => (findings = found),
    }),
  );
  server.findings.adopt(report, findings);
  if (invocation.interactive) workbench.panel.open(server, { view: 'Findings' });
  return withoutRules(report, disabledRules(name));
}
