import type { AWSMachine } from '../../api/awsmachine.ts';
import { awsMachinePools } from '../../api/resources.ts';
import type { Resource } from '../../cloud/engine/resource.ts';
import type { Instance } from '../../cloud/instances/lookups.ts';
import { poolInstanceResource } from '../../cloud/instances/pool-instance.ts';
import { coreOwnerName, poolNameLabel } from '../shared/metadata.ts';
import type { MachinePass } from './machine-pass.ts';
import { recordInstance } from './status.ts';

/** Stands for an instance that an Auto Scaling group launched. */
export function isPoolMachine(object: AWSMachine): boolean {
  const { labels, ownerReferences = [] } = object.metadata;
  const ownedByPool = ownerReferences.some(({ kind }) => kind === awsMachinePools.kind);
  return labels?.[poolNameLabel] !== undefined || ownedByPool || coreOwnerName(object, 'MachinePool') !== undefined;
}

function instanceOf({ notes, createdAt }: MachinePass): Resource<Instance> | undefined {
  const providerId = notes.get('providerId');
  return providerId ? poolInstanceResource(providerId, notes, createdAt) : undefined;
}

export async function watchPoolMachine(work: MachinePass): Promise<void> {
  const { pass } = work;
  const instance = instanceOf(work);
  if (!instance)
    return pass.waitFor('InstanceReady', 'InstanceNotReady', 'waiting for the pool to set spec.providerID');
  const aws = await work.connect();
  pass.claim.stake();
  const found = (await pass.converge(aws, [instance])).output(instance);
  if (found) await recordInstance(work, aws, found);
}

export async function removePoolMachine(work: MachinePass): Promise<boolean> {
  const instance = instanceOf(work);
  return !instance || (await work.pass.teardown(await work.connect(), [instance])).complete;
}
