import { auditCommands } from './audit';
import { cacheCommands } from './cache';
import { definitionCommands } from './definitions';
import { identityCommands } from './identities';
import { serverCommands } from './servers';
import { simulationCommands } from './simulate';
import { tapCommands } from './tap';
import { toolCommands } from './tools';
import { tuningCommands } from './tuning';

export const COMMANDS = {
  ...auditCommands,
  ...cacheCommands,
  ...definitionCommands,
  ...identityCommands,
  ...serverCommands,
  ...simulationCommands,
  ...tapCommands,
  ...toolCommands,
  ...tuningCommands,
};
