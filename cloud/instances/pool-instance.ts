import { TerminateInstanceInAutoScalingGroupCommand } from '@aws-sdk/client-auto-scaling';
import type { Aws } from '../account/aws.ts';
import { isAwsError } from '../account/errors.ts';
import { destroy, type Resource, resource } from '../engine/resource.ts';
import { autoScaling } from '../scaling/service.ts';
import { tagValue } from '../tags.ts';
import { instanceIdOf } from './find.ts';
import { planMissing, planState, terminate } from './instance.ts';
import { type Instance, instancesById, isEnding } from './lookups.ts';
import { launchedCondition } from './machine.ts';
import { asJournalEntries, instanceResourceId, type MachineNotes } from './notes.ts';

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
export function poolInstanceResource(providerId: string, notes: MachineNotes, createdAt: number): Resource<Instance> {
  return resource<Instance | undefined, Instance>({
    id: instanceResourceId,
    condition: launchedCondition,
    observe: async (aws) => (await aws.read(instancesById, instanceIdOf(providerId)))[0],
    diff(instance) {
      if (!instance) return planMissing(providerId, Date.now() < createdAt + notes.windowMs);
      // That a pool's instance ends is routine.
      return { ...planState<Instance>(instance, isEnding(instance) ? 'Info' : 'Error'), output: instance };
    },
    remove(instance) {
      // An instance that someone has detached from its group is theirs now.
      if (!instance || isEnding(instance) || !tagValue(instance.Tags, 'aws:autoscaling:groupName')) return {};
      if (notes.get('terminating')) return { waiting: { why: `its group is ending ${instance.id}`, everyMs: 1000 } };
      const change = destroy(`instance ${instance.id}`, (aws) => terminateThroughGroup(aws, instance));
      return { changes: [{ ...change, notes: asJournalEntries({ terminating: true }) }] };
    },
  });
}
