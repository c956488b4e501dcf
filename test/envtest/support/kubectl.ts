import type { KubeObject } from '../../../sandbox/kube/client.ts';
import { asList, run } from '../../support/programs.ts';
import type { Scenario } from './scenario.ts';

/** Runs kubectl on the objects, as if they were in a file. */
export function kubectl({ sandbox }: Scenario, args: string[], objects: KubeObject[]): Promise<string> {
  const env = { ...sandbox.env, KUBECONFIG: sandbox.apiServer.kubeconfig };
  return run(['kubectl', ...args, '--filename=-'], env, asList(objects));
}
