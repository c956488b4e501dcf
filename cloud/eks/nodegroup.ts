import {
  CreateNodegroupCommand,
  type CreateNodegroupRequest,
  DeleteNodegroupCommand,
  DescribeNodegroupCommand,
  type Nodegroup,
} from '@aws-sdk/client-eks';
import type { Aws } from '../account/aws.ts';
import { type Group, groupsByName } from '../scaling/groups.ts';
import type { ComputeKind } from './compute.ts';
import { inCluster, keyIn } from './lookups.ts';
import { eks } from './service.ts';

const nodegroupByName = inCluster(
  async (aws, clusterName, nodegroupName) =>
    (await aws.send(eks, new DescribeNodegroupCommand({ clusterName, nodegroupName }))).nodegroup,
);

export const nodegroups: ComputeKind<Nodegroup, CreateNodegroupRequest> = {
  noun: 'node group',
  nameField: 'eksNodegroupName',
  condition: { type: 'EKSNodegroupReady', failedReason: 'EKSNodegroupReconciliationFailed', waitingReason: 'Creating' },
  read: (aws, { clusterName, name }) => aws.read(nodegroupByName, keyIn(clusterName, name)),
  arnOf: (group) => group.nodegroupArn,
  create: (aws, request) => aws.send(eks, new CreateNodegroupCommand(request)),
  delete: (aws, { clusterName, name }) =>
    aws.send(eks, new DeleteNodegroupCommand({ clusterName, nodegroupName: name })),
};

/** The Auto Scaling group that EKS runs the nodes in. Its API has a list, but it makes only one. */
export async function scalingGroupOf(aws: Aws, { resources }: Nodegroup): Promise<Group | undefined> {
  return (await aws.readAll(groupsByName, [resources?.autoScalingGroups?.[0]?.name]))[0];
}
