import { TerminateInstanceInAutoScalingGroupCommand } from '@aws-sdk/client-auto-scaling';
import type { Aws } from '../account/aws.ts';
import { isAwsError } from '../account/errors.ts';
import { destroy, keyed } from '../engine/change.ts';
import { type Resource, resource } from '../engine/resource.ts';
import { type OwnerIdentity, owns } from '../ownership/owner.ts';
import { groupsByName } from '../scaling/groups.ts';
import { autoScaling } from '../scaling/service.ts';
import { instanceIdOf } from './find.ts';
import { planMissing, planState, terminate } from './instance.ts';
import { groupNameOf, type Instance, instancesById, isEnding } from './lookups.ts';
import { launchedCondition } from './machine.ts';
import { asJournalEntries, instanceResourceId, type MachineNotes } from './notes.ts';

export interface PoolMachineScope {
  /** The AWSMachinePool of this name in the machine's namespace, which is the only one that can own such a group. */
  poolNamed(this: void, name: string): { owner: OwnerIdentity; adopts: boolean } | undefined;
  notes: MachineNotes;
  createdAt: number;
}

/** The group replaces the instance, and runs its lifecycle hooks first, so the node is drained. */
async function terminateThroughGroup(aws: Aws, instance: Instance): Promise<unknown> {
  const command = new TerminateInstanceInAutoScalingGroupCommand({
    InstanceId: instance.id,
    ShouldDecrementDesiredCapacity: false,
  });
  try {
    return await aws.send(autoScaling, command);
  } catch (error) {
    // CAPA's IAM policy allows only the direct way.
    if (!isAwsError(error, 'denied')) throw error;
    return terminate(instance).apply(aws, '');
  }
}

/** An instance that an Auto Scaling group launched. It is the group's: we only report on it and ask for its end. */
export function poolInstanceResource(
  providerId: string,
  { poolNamed, notes, createdAt }: PoolMachineScope,
): Resource<Instance> {
  return resource<{ instance?: Instance; isOfPool: boolean }, Instance>({
    id: instanceResourceId,
    condition: launchedCondition,
    async observe(aws) {
      const [instance] = await aws.read(instancesById, instanceIdOf(providerId));
      // The instance's own tags come from a template, so its group has to show whose it is.
      const name = instance && groupNameOf(instance);
      const pool = name === undefined ? undefined : poolNamed(name);
      const groups = await aws.cached().readAll(groupsByName, [pool && name]);
      return { instance, isOfPool: groups.some(({ Tags }) => pool && owns(pool.owner, Tags, pool.adopts)) };
    },
    diff({ instance, isOfPool }) {
      if (instance && !isOfPool && !isEnding(instance)) {
        const why = `instance ${instance.id} is not shown to be in the group of an AWSMachinePool in this namespace, so it is left alone`;
        return { blocked: { why, reason: 'InstanceConflict' } };
      }
      if (!instance) return planMissing(providerId, Date.now() < createdAt + notes.windowMs);
      // That a pool's instance ends is routine.
      return { ...planState<Instance>(instance, isEnding(instance) ? 'Info' : 'Error'), output: instance };
    },
    remove({ instance, isOfPool }) {
      // An instance that someone has detached from its group is theirs now.
      if (!instance || isEnding(instance) || !isOfPool) return {};
      if (notes.get('terminating')) return { waiting: { why: `its group is ending ${instance.id}`, everyMs: 1000 } };
      const change = destroy(
        `instance ${instance.id}`,
        keyed([instance.id], (aws) => terminateThroughGroup(aws, instance)),
      );
      return { changes: [{ ...change, notes: asJournalEntries({ terminating: true }) }] };
    },
  });
}
