import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { CLI, folderWith } from '../integration/cli';
import { ms, print, race, withServer } from './measure';

export const runNode = (node: string, args: string[], options = {}) =>
  promisify(execFile)(node, args, { maxBuffer: 2 ** 28, ...options });
export const audit = (url: string) => runNode(process.execPath, [CLI, 'audit', '--url', url, '--wait', '0s']);

export const manyServers = (length: number) => ({
  servers: Object.fromEntries(
    Array.from({ length }, (_, index) => [
      `server-${index}`,
      { command: 'node', args: [`server-${index}.js`] },
    ]),
  ),
});

export function commands() {
  return withServer(async (origin) => {
    const listing = (count: number) => {
      const file = path.join(folderWith({ 'mcp.json': manyServers(count) }), 'mcp.json');
      return () => runNode(process.execPath, [CLI, 'servers', '--config', file]);
    };
    const work = {
      'Node, doing nothing': () => runNode(process.execPath, ['-e', '']),
      'servers, 1 in the file': listing(1),
      'servers, 500 in the file': listing(500),
      'audit --wait 0s, 10 tools': () => audit(`${origin}/10/200`),
      'audit --wait 0s, 10,000 tools': () => audit(`${origin}/10000/200`),
    };
    const medians = await race(6, ...Object.values(work));
    print(
      'The command line, from start to exit',
      Object.keys(work).map((command, index) => ({ command, time: ms(medians[index]) })),
    );
  });
}
