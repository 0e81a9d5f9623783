import { addedServerCommands } from './added-servers';
import { auditCommands } from './audit';
import { cacheCommands } from './cache';
import { definitionCommands } from './definitions';
import { identityCommands } from './identities';
import { serverCommands } from './servers';
import { signInCommands } from './sign-in';
import { simulationCommands } from './simulate';
import { tapCommands } from './tap';
import { toolCommands } from './tools';
import { tuningCommands } from './tuning';

export const COMMANDS = {
  ...addedServerCommands,
  ...auditCommands,
  ...cacheCommands,
  ...definitionCommands,
  ...identityCommands,
  ...serverCommands,
  ...signInCommands,
  ...simulationCommands,
  ...tapCommands,
  ...toolCommands,
  ...tuningCommands,
};
