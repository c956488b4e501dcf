import { setFlagsFromString } from 'node:v8';
import { Command } from 'commander';
import { managerFlags, type Flags } from './flags.ts';

export function managerCommand(): Command {
  const command = new Command('manager').description('run the controllers and webhooks');
  for (const option of managerFlags()) command.addOption(option);
  return command.action(async (flags: Flags) => {
    setFlagsFromString('--semi-space-growth-factor=1');
    const { runManager } = await import('./run.ts');
    // Exiting outright ends work that a lost Lease has left running.
    process.exit(await runManager(flags));
  });
}
