import type { AWSMachineSpec } from '../../api/awsmachine.ts';
import type { ConditionSpec } from '../engine/resource.ts';
import { ownedTags, type Owner } from '../ownership/owner.ts';
import { cloudProviderTag, machineNameTag, type Tags } from '../tags.ts';
import type { Batchmate, MachineNotes } from './notes.ts';

/** One AWSMachine, as far as AWS is concerned. */
export interface MachineScope {
  name: string;
  /** `<namespace>/<name>` of its Machine. */
  machineName: string;
  /** `<namespace>/<name>` of its Cluster. */
  cluster: string;
  controlPlane: boolean;
  owner: Owner;
  spec: AWSMachineSpec;
  notes: MachineNotes;
  batchmates(batch: string): Batchmate[];
  vpcId?: string;
  /** False until the owner id is stored, so while no instance can carry it. */
  claimed: boolean;
  takenOver: boolean;
}

/** On instances that were launched together, which get their own tags only afterwards. */
export const batchTag = 'capstan:batch';

export const instanceCondition: ConditionSpec = {
  type: 'InstanceReady',
  failedReason: 'InstanceProvisionFailed',
  waitingReason: 'InstanceProvisionStarted',
};
export const launchedCondition: ConditionSpec = { ...instanceCondition, failedReason: 'InstanceReconciliationFailed' };

export function machineTags(scope: MachineScope): Tags {
  const extra = { [cloudProviderTag(scope.owner.clusterName)]: 'owned', [machineNameTag]: scope.machineName };
  return ownedTags(scope.owner, scope.controlPlane ? 'control-plane' : 'node', scope.name, extra);
}
