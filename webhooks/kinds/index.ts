import type { KindRules } from '../admission/kind-rules.ts';
import { cluster, clusterTemplate } from './cluster.ts';
import { controllerIdentity, roleIdentity, staticIdentity } from './identities.ts';
import { machine, machineTemplate } from './machine.ts';

export const kinds: KindRules[] = [
  cluster,
  clusterTemplate,
  machine,
  machineTemplate,
  controllerIdentity,
  staticIdentity,
  roleIdentity,
];
