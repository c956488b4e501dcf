import { setFlagsFromString } from 'node:v8';
import { Command } from 'commander';
import { managerFlags, type Flags } from './flags.ts';

export function managerCommand(): Command {
  const command = new Command('manager').description('run the controllers and webhooks');
  for (const option of managerFlags()) command.addOption(option);
  return command.action(async (flags: Flags) => {
    keepHeapSmall();
    const { runManager } = await import('./run.ts');
    // Exiting outright ends work that a lost Lease has left running.
    process.exit(await runManager(flags));
  });
}

/**
 * Left alone, V8 answers a burst of large replies by growing its young generation to 128 MiB and its old one to several
 * times the live data. --max-semi-space-size counts only on node's own command line; these two are read at every
 * collection, so they hold however the program was started.
 */
function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=30');
}
