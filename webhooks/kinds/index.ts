import { type KindName, kinds, type OwnerKindName } from '../../api/resources.ts';
import type { KindRules, OwnerRules, Rules } from '../admission/kind-rules.ts';
import { eksConfig, eksConfigTemplate, nodeadmConfig, nodeadmConfigTemplate } from './bootstrap.ts';
import { cluster, clusterTemplate } from './cluster.ts';
import { controlPlane, controlPlaneTemplate } from './control-plane.ts';
import { fargateProfile } from './fargate-profile.ts';
import { controllerIdentity, roleIdentity, staticIdentity } from './identities.ts';
import { machinePool, machinePoolTemplate } from './machine-pool.ts';
import { machine, machineTemplate } from './machine.ts';
import { managedCluster, managedClusterTemplate } from './managed-cluster.ts';
import { managedMachinePool, managedMachinePoolTemplate } from './managed-machine-pool.ts';

const rulesByKind: Record<KindName, Rules> & Record<OwnerKindName, OwnerRules> = {
  AWSCluster: cluster,
  AWSClusterTemplate: clusterTemplate,
  AWSMachine: machine,
  AWSMachineTemplate: machineTemplate,
  AWSClusterControllerIdentity: controllerIdentity,
  AWSClusterStaticIdentity: staticIdentity,
  AWSClusterRoleIdentity: roleIdentity,
  AWSMachinePool: machinePool,
  AWSMachinePoolTemplate: machinePoolTemplate,
  AWSManagedCluster: managedCluster,
  AWSManagedClusterTemplate: managedClusterTemplate,
  AWSManagedControlPlane: controlPlane,
  AWSManagedControlPlaneTemplate: controlPlaneTemplate,
  AWSManagedMachinePool: managedMachinePool,
  AWSManagedMachinePoolTemplate: managedMachinePoolTemplate,
  AWSFargateProfile: fargateProfile,
  EKSConfig: eksConfig,
  EKSConfigTemplate: eksConfigTemplate,
  NodeadmConfig: nodeadmConfig,
  NodeadmConfigTemplate: nodeadmConfigTemplate,
};

export const rulesOf = (name: KindName): KindRules => ({ ...rulesByKind[name], resource: kinds[name] });
export const allRules = (Object.keys(rulesByKind) as KindName[]).map(rulesOf);
