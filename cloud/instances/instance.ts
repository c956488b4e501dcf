import { TerminateInstancesCommand } from '@aws-sdk/client-ec2';
import { deletionPolicyAnnotation } from '../../api/annotations.ts';
import type { Batch } from '../account/lookup.ts';
import { ec2 } from '../account/services.ts';
import { destroy, keyed, type Change } from '../engine/change.ts';
import { type Plan, type Resource, resource } from '../engine/resource.ts';
import { tagValue } from '../tags.ts';
import { findInstances, type Found } from './find.ts';
import { describeState, type Instance, isEnding } from './lookups.ts';
import { batchTag, instanceCondition, launchedCondition, type MachineScope } from './machine.ts';
import { asJournalEntries, instanceResourceId } from './notes.ts';
import { seatOpenUntil } from './replay.ts';

const terminations: Batch<undefined> = {
  maxKeys: 1000,
  async run(aws, InstanceIds) {
    await aws.send(ec2, new TerminateInstancesCommand({ InstanceIds }));
    return () => undefined;
  },
};

const unseen: Plan['waiting'] = { why: 'an instance that was just launched may still come into view', everyMs: 1000 };

export function terminate({ id }: Instance): Change {
  return {
    ...destroy(
      `instance ${id}`,
      keyed([id], (aws) => aws.join(terminations, id)),
    ),
    undoes: 'none',
  };
}

function bindingOf({ notes }: MachineScope, instance: Instance): Plan['notes'] {
  return asJournalEntries(notes.binding(instance, tagValue(instance.Tags, batchTag)));
}

/** Looks for the instance of a machine that has no providerID, and notes it. Done without a note, there is none. */
export function searchResource(scope: MachineScope): Resource {
  const { notes } = scope;
  return resource({
    id: 'search',
    condition: instanceCondition,
    // An empty answer from memory must not lead to a launch.
    uncached: true,
    observe: (aws) => findInstances(aws, scope),
    diff({ instance, conflict }): Plan {
      if (conflict) return { blocked: { why: conflict, reason: 'InstanceConflict' } };
      if (instance) return { notes: bindingOf(scope, instance) };
      // A call that is on record is replayed rather than waited for.
      return { waiting: notes.expectsInstance && !notes.get('call') ? unseen : undefined };
    },
  });
}

/** How an instance's state shows in `InstanceReady`. Whatever happens to it, it is never replaced. */
export function planState<Output>(instance: Instance, severity: 'Info' | 'Error'): Plan<Output> {
  const { id, state } = instance;
  if (state === 'running') return {};
  if (state === 'pending') return { waiting: { why: `${id} is pending`, reason: 'InstanceNotReady', everyMs: 1000 } };
  const why = describeState(instance);
  return { blocked: { why, reason: state.startsWith('stop') ? 'InstanceStopped' : 'InstanceTerminated', severity } };
}

export function planMissing<Output>(providerId: string | undefined, expected: boolean): Plan<Output> {
  if (expected) return { waiting: { why: `waiting for AWS to show the new instance ${providerId}`, everyMs: 500 } };
  const why = `AWS does not show the instance ${providerId}; if it is gone for good, delete the Machine`;
  return { blocked: { why, reason: 'InstanceNotFound' } };
}

/** The instance of a machine. It has terminated before the resources in `removedBefore` are removed. */
export function instanceResource(scope: MachineScope, removedBefore: Resource[] = []): Resource<Instance> {
  const { notes } = scope;
  return resource<Found, Instance>({
    id: instanceResourceId,
    condition: launchedCondition,
    removedBefore,
    // The machine's own notes say how long its instance may stay out of view.
    blocksParentDeletion: true,
    async observe(aws) {
      const found = await findInstances(aws, scope);
      if (found.instance) notes.markSeen();
      return found;
    },
    diff({ instance, strays, conflict }) {
      if (conflict) return { blocked: { why: conflict, reason: 'InstanceConflict' } };
      if (!instance) return planMissing(notes.get('providerId'), notes.expectsInstance);
      return { ...planState<Instance>(instance, 'Error'), output: instance, changes: strays.map(terminate) };
    },
    remove({ instance, strays, conflict, isAnothers }) {
      if (isAnothers) return {};
      if (conflict && !instance) {
        const why = `${conflict}; to leave it as it is, set the annotation ${deletionPolicyAnnotation} to retain`;
        return { blocked: { why, reason: 'InstanceConflict' } };
      }
      const isBound = notes.get('providerId') !== undefined;
      if (!instance) {
        const unseenUntil = seatOpenUntil(scope) ?? notes.get('unseenUntil');
        const mayTurnUp = Date.now() < (unseenUntil ?? 0) || (!isBound && notes.doubtMs > 0);
        const waiting = mayTurnUp ? unseen : undefined;
        return { notes: asJournalEntries({ unseenUntil }), changes: strays.map(terminate), waiting };
      }
      const ending = instance.state === 'shutting-down';
      return {
        // One that CAPA left is found by its name only until it ends, and would then look like one yet to turn up.
        notes: isBound || conflict ? undefined : bindingOf(scope, instance),
        changes: (isEnding(instance) ? strays : [instance, ...strays]).map(terminate),
        waiting: ending ? { why: `${instance.id} is shutting down`, everyMs: 1000 } : undefined,
      };
    },
  });
}
