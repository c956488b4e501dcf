// Watches a group's instances come and go.
import { DescribeScalingActivitiesCommand } from '@aws-sdk/client-auto-scaling';
import { unless } from '../account/errors.ts';
import { singleLookup } from '../account/lookup.ts';
import { type Resource, resource } from '../engine/resource.ts';
import { findGroup, groupCondition, updateGroup } from './group.ts';
import { type Group, inService, isLeaving, isSteady, type Member } from './groups.ts';
import type { PoolScope } from './scope.ts';
import { autoScaling } from './service.ts';

/** Why the group's latest activity failed, if it did and we may ask. */
const latestFailures = singleLookup(async (aws, AutoScalingGroupName) => {
  const command = new DescribeScalingActivitiesCommand({ AutoScalingGroupName, MaxRecords: 1 });
  const [activity] = (await unless(aws.send(autoScaling, command), 'denied'))?.Activities ?? [];
  return activity?.StatusCode === 'Failed' ? activity.StatusMessage : undefined;
}, 'fast');

/** While it waits the group is polled, so that new instances are listed and held ones are seen at once. */
export function capacityResource(scope: PoolScope, group: Resource<Group>): Resource {
  return resource({
    id: 'capacity',
    condition: { type: 'InstancesInService', failedReason: 'ScalingFailed', waitingReason: 'Scaling', optional: true },
    needs: { group },
    async observe(aws) {
      const live = await findGroup(aws, scope);
      const short = live && live.members.filter((member) => !isLeaving(member)).length < (live.DesiredCapacity ?? 0);
      // Polls take the sweep's answer, or each would cost a call for this pool alone.
      return { live, failure: short ? await aws.since(0).read(latestFailures, scope.name) : undefined };
    },
    diff({ live, failure }) {
      if (!live || isSteady(live)) return {};
      const leaving = live.members.filter(isLeaving).length;
      const count = `${inService(live).length} of ${live.DesiredCapacity} instances are in service`;
      if (failure)
        return { blocked: { why: `${count}, and AWS cannot launch more: ${failure}`, reason: 'LaunchFailed' } };
      return { waiting: { why: leaving > 0 ? `${count}, and ${leaving} leaving` : count, everyMs: 1000 } };
    },
  });
}

export interface Emptying {
  /** False while a scale-in would terminate nodes that are not drained yet. */
  mayShrink: boolean;
  isDrained(member: Member): boolean;
}

/** Scales a group to zero before it is deleted, since deleting it runs no hooks. */
export function emptyingResource(scope: PoolScope, group: Resource<Group>, emptying: Emptying): Resource {
  return resource({
    id: 'emptying',
    condition: groupCondition,
    needs: { group },
    observe: (aws) => findGroup(aws, scope),
    remove(live) {
      if (!live || live.Status || live.members.length === 0) return {};
      if (emptying.mayShrink && live.MaxSize !== 0) {
        return { changes: [updateGroup(scope, { MinSize: 0, MaxSize: 0, DesiredCapacity: 0 })] };
      }
      // No scale-in takes these; only the delete does.
      const stays = (member: Member): boolean =>
        !isLeaving(member) && (member.protected || member.state === 'Standby' || live.suspended.includes('Terminate'));
      const awaited = live.members.filter((member) => !stays(member) || !emptying.isDrained(member));
      const [first] = awaited;
      if (!first) return {};
      const others = awaited.length > 1 ? ` and ${awaited.length - 1} more` : '';
      return { waiting: { why: `waiting for instance ${first.id} (${first.state})${others} to end`, everyMs: 1000 } };
    },
  });
}
