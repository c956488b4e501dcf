import { CreateOrUpdateTagsCommand, DeleteTagsCommand, type Tag } from '@aws-sdk/client-auto-scaling';
import { type Change, update } from '../engine/resource.ts';
import { diffTags, fromTagList, type Tags, toTagList } from '../tags.ts';
import type { Group } from './groups.ts';
import { autoScaling } from './service.ts';

export function groupTagList(ResourceId: string | undefined, tags: Tags, PropagateAtLaunch = false): Tag[] {
  return toTagList(tags).map((tag) => ({ ...tag, ResourceId, ResourceType: 'auto-scaling-group', PropagateAtLaunch }));
}

/** Only the keys in `appliedEarlier` are ever removed. */
export function groupTagChanges(group: Group, wanted: Tags, appliedEarlier?: string[], propagate = false): Change[] {
  const ResourceId = group.AutoScalingGroupName;
  const { set, remove } = diffTags(fromTagList(group.Tags), wanted, appliedEarlier);
  const changes: Change[] = [];
  if (Object.keys(set).length > 0) {
    const command = new CreateOrUpdateTagsCommand({ Tags: groupTagList(ResourceId, set, propagate) });
    const summary = `tag group ${ResourceId} with ${Object.keys(set).join(', ')}`;
    changes.push(update(summary, (aws) => aws.send(autoScaling, command)));
  }
  if (remove.length > 0) {
    const Tags = remove.map((Key) => ({ Key, ResourceId, ResourceType: 'auto-scaling-group' }));
    const summary = `remove the tags ${remove.join(', ')} from group ${ResourceId}`;
    changes.push(update(summary, (aws) => aws.send(autoScaling, new DeleteTagsCommand({ Tags }))));
  }
  return changes;
}
