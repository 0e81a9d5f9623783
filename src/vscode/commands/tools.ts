import { isJsonObject, type JsonObject } from '../../cache/json';
import { callTool, loadTools } from '../../client/tool-call';
import { exampleFor } from '../../view/example';
import { toolCallOutcome } from '../../view/outcomes';
import { askText, pick } from '../prompts';
import type { Commands } from './register';

export const toolCommands: Commands = {
  async callTool(invocation, { panel }) {
    const server = await invocation.server();
    const identity = invocation.identity(server);
    const tools = await invocation.work(`Listing the tools of ${server.name}`, (options) =>
      loadTools(server.session, identity, options),
    );
    const name = await invocation.arg('name', () => {
      if (tools.length === 0) throw new Error('No tool is cached. Connect, or refetch tools/list.');
      const detailOf = ({ description }: JsonObject): string | undefined =>
        typeof description === 'string' ? description : undefined;
      return pick(
        'Call which tool?',
        tools.map((tool) => ({ label: tool.name, detail: detailOf(tool), value: tool.name })),
      );
    });
    const example = exampleFor(tools.find((tool) => tool.name === name)?.inputSchema) ?? {};
    const args =
      invocation.args.arguments ?? (invocation.interactive ? await askArguments(name, example) : {});

    const call = { identity, name, arguments: args };
    const outcome = await invocation.work(`Calling ${name}`, (options) =>
      callTool(server.session, call, options),
    );
    server.showOutcome(toolCallOutcome(name, outcome), outcome.result);
    if (invocation.interactive) panel.open(server);
    return {
      ...outcome,
      invalidated: outcome.invalidated.map(({ subject, page }) => ({ ...subject, page })),
    };
  },

  async openToolResult(invocation, { documents }) {
    const { name, toolResult } = await invocation.server();
    if (toolResult === undefined) throw new Error('There is no result to open. Run Call Tool first.');
    await documents.open(`${name} tool result`, toolResult);
  },
};

async function askArguments(name: string, example: unknown): Promise<JsonObject> {
  const text = await askText(`The arguments of ${name}, as JSON. The tool really runs.`, {
    value: JSON.stringify(example),
    validateInput: (typed) => {
      try {
        return isJsonObject(JSON.parse(typed)) ? undefined : 'The arguments must be an object.';
      } catch (error) {
        return `This is not JSON: ${(error as Error).message}`;
      }
    },
  });
  return JSON.parse(text) as JsonObject;
}
