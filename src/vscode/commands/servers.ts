import { serverRow } from '../../config/catalog';
import { askAgainIfLost } from './added-servers';
import type { Commands } from './register';

export const serverCommands: Commands = {
  async listServers(_invocation, { registry }) {
    await registry.reload();
    return registry.servers.map(({ definition }) => serverRow(definition));
  },

  async connect(invocation, workbench) {
    // A script may have written the definition a moment ago, before any file watcher could tell.
    await workbench.registry.reload();
    const server = await invocation.server('any');
    // A tap is connected by its host, and all that is left to do is to read what it has recorded.
    if (server.definition.recording) return server.inspection.playback?.loaded;
    await askAgainIfLost(invocation, server, workbench);
    const identity = invocation.identity(server);
    await invocation.work(`Connecting to ${server.name}`, (options) =>
      server.session.connect(identity, options),
    );
  },

  async disconnect(invocation) {
    await (await invocation.server()).sessionIfStarted?.disconnect();
  },

  async restart(invocation, { registry }) {
    await registry.reload();
    const server = await invocation.server();
    return invocation.work(`Restarting ${server.name}`, (options) => server.restart(options));
  },

  async dismissOutcome(invocation) {
    (await invocation.server()).showOutcome(undefined);
  },

  async showLog(invocation) {
    (await invocation.server()).showLog();
  },

  openInspector({ args }, { registry, panel }) {
    panel.open(
      args.server === undefined ? undefined : registry.get(args.server),
      { id: args.id, view: args.view },
      args.preserveFocus,
    );
  },

  async openDemo(invocation, { demo, registry, panel }) {
    await invocation.work('Starting the demo server', (options) => demo.start(registry, panel, options));
  },
};
