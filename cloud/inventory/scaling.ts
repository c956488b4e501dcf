import * as sdk from '@aws-sdk/client-auto-scaling';
import { allPages } from '../account/lookup.ts';
import { apiCall, destroy } from '../engine/change.ts';
import { groupTagList } from '../scaling/group-tags.ts';
import { autoScaling } from '../scaling/service.ts';
import { fromTagList, tagValue } from '../tags.ts';
import type { Item, Listing } from './item.ts';

function itemOf({ AutoScalingGroupName: name = '', Tags, Status }: sdk.AutoScalingGroup): Item {
  const deletion = new sdk.DeleteAutoScalingGroupCommand({ AutoScalingGroupName: name, ForceDelete: true });
  return {
    id: name,
    name,
    tags: fromTagList(Tags),
    isPart: tagValue(Tags, 'eks:nodegroup-name') !== undefined,
    isEnding: Status !== undefined,
    setTags: (aws, tags) =>
      aws.send(autoScaling, new sdk.CreateOrUpdateTagsCommand({ Tags: groupTagList(name, tags) })),
    removal: () => [destroy(`Auto Scaling group ${name}`, apiCall(autoScaling, deletion))],
  };
}

export const scalingGroups: Listing = {
  kind: 'auto-scaling-group',
  order: { stage: 'compute', position: 2 },
  list: (aws) =>
    allPages(async (NextToken) => {
      const page = await aws.send(
        autoScaling,
        new sdk.DescribeAutoScalingGroupsCommand({ MaxRecords: 100, NextToken }),
      );
      return [page.AutoScalingGroups?.map(itemOf), page.NextToken];
    }),
};
