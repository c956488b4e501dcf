import type { Nodegroup } from '@aws-sdk/client-eks';
import { declarePart } from '../declarations/declaration.ts';
import { type Resource, resource } from '../engine/resource.ts';
import { groupTagChanges } from '../scaling/group-tags.ts';
import { type Group, isSteady } from '../scaling/groups.ts';
import type { ComputeScope } from './compute.ts';
import { scalingGroupOf } from './nodegroup.ts';

const declaration = declarePart({
  type: 'ASGReady',
  failedReason: 'ASGReconciliationFailed',
  waitingReason: 'Scaling',
});

/** The user's tags, which instances get from the group at their launch and never later. */
export function scalingGroupTagsResource({ owner }: ComputeScope, nodegroup: Nodegroup): Resource {
  return resource({
    id: 'scaling-group-tags',
    declaration,
    observe: (aws) => scalingGroupOf(aws, nodegroup),
    diff: (group) => ({ changes: group && groupTagChanges(group, owner.additionalTags, owner.appliedTagKeys, true) }),
  });
}

/** The Auto Scaling group is EKS's. We only read its instances. */
export function scalingGroupResource({ name }: ComputeScope, nodegroup: Nodegroup): Resource<Group> {
  return resource({
    id: 'scaling-group',
    declaration,
    observe: (aws) => scalingGroupOf(aws, nodegroup),
    diff(group) {
      const unseen = { why: `AWS does not show the Auto Scaling group of node group ${name}`, everyMs: 1000 };
      if (!group) return { waiting: unseen };
      const moving = { why: `instances are joining or leaving node group ${name}`, everyMs: 2000 };
      return { output: group, waiting: isSteady(group) ? undefined : moving };
    },
  });
}
