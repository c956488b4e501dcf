import type { KindRules } from '../admission/kind-rules.ts';
import { eksConfig, eksConfigTemplate, nodeadmConfig, nodeadmConfigTemplate } from './bootstrap.ts';
import { cluster, clusterTemplate } from './cluster.ts';
import { controlPlane, controlPlaneTemplate } from './control-plane.ts';
import { fargateProfile } from './fargate-profile.ts';
import { controllerIdentity, roleIdentity, staticIdentity } from './identities.ts';
import { machinePool, machinePoolTemplate } from './machine-pool.ts';
import { machine, machineTemplate } from './machine.ts';
import { managedCluster, managedClusterTemplate } from './managed-cluster.ts';
import { managedMachinePool, managedMachinePoolTemplate } from './managed-machine-pool.ts';

export const kinds: KindRules[] = [
  cluster,
  clusterTemplate,
  machine,
  machineTemplate,
  controllerIdentity,
  staticIdentity,
  roleIdentity,
  machinePool,
  machinePoolTemplate,
  managedCluster,
  managedClusterTemplate,
  controlPlane,
  controlPlaneTemplate,
  managedMachinePool,
  managedMachinePoolTemplate,
  fargateProfile,
  eksConfig,
  eksConfigTemplate,
  nodeadmConfig,
  nodeadmConfigTemplate,
];
