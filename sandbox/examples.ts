import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { startSandbox, type Sandbox } from './sandbox.ts';
import type { ManagerOptions } from './processes/manager.ts';

const directory = join(import.meta.dirname, 'examples');

export const flavors = readdirSync(directory).map((file) => basename(file, '.yaml'));

export function examplePath(flavor: string): string {
  return join(directory, `${flavor}.yaml`);
}

/** A sandbox with a manager, slow enough for a person to follow, whose nodes join by themselves. */
export async function startShowcase(manager: ManagerOptions = {}): Promise<Sandbox> {
  console.log('Starting etcd, kube-apiserver, the AWS emulator and the manager...');
  const sandbox = await startSandbox({
    aws: {
      natPending: 3000,
      natDeleting: 2000,
      balancerProvisioning: 4000,
      instancePending: 1000,
      instanceShuttingDown: 1000,
    },
  });
  sandbox.core.joinNodes = true;
  await sandbox.startManager(manager);
  return sandbox;
}
