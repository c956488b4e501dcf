import { Command } from 'commander';
import { messageOf } from '../runtime/errors.ts';
import { managerCommand } from './manager/command.ts';
import { version } from './version.ts';

// Each subcommand loads its work with import() when it runs, so that the manager holds no other command's code.
const program = new Command('capstan')
  .description('A Cluster API infrastructure provider for AWS')
  .version(version)
  .enablePositionalOptions()
  .addCommand(managerCommand());

try {
  await program.parseAsync();
} catch (error) {
  program.error(`error: ${messageOf(error)}`);
}
