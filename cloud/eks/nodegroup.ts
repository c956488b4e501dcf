import {
  CreateNodegroupCommand,
  type CreateNodegroupRequest,
  DeleteNodegroupCommand,
  DescribeNodegroupCommand,
  ListNodegroupsCommand,
  type Nodegroup,
} from '@aws-sdk/client-eks';
import type { Aws } from '../account/aws.ts';
import { declareResource } from '../declarations/declaration.ts';
import { allow, arn, serviceLinkedRole } from '../declarations/grants.ts';
import type { Item } from '../inventory/item.ts';
import { type Group, groupsByName } from '../scaling/groups.ts';
import type { ComputeKind } from './compute.ts';
import { listCompute } from './listing.ts';
import { inCluster, keyIn } from './lookups.ts';
import { clusterArns, eks } from './service.ts';

const nodegroupByName = inCluster(
  async (aws, clusterName, nodegroupName) =>
    (await aws.send(eks, new DescribeNodegroupCommand({ clusterName, nodegroupName }))).nodegroup,
);

const declaration = declareResource({
  condition: { type: 'EKSNodegroupReady', failedReason: 'EKSNodegroupReconciliationFailed', waitingReason: 'Creating' },
  permissions: {
    eks: (setup) => [
      allow('eks', 'CreateNodegroup', { on: clusterArns(setup) }),
      allow('eks', 'DeleteNodegroup DescribeNodegroup', { on: [arn(setup, 'eks', 'nodegroup/*/*/*')] }),
      allow('eks', 'UpdateNodegroupConfig UpdateNodegroupVersion', { on: [arn(setup, 'eks', 'nodegroup/*/*/*')] }),
      serviceLinkedRole(setup, 'eks-nodegroup', 'node group'),
    ],
  },
  listing: {
    kind: 'eks-nodegroup',
    order: { stage: 'compute', position: 3 },
    permissions: [allow('eks', 'DescribeNodegroup ListNodegroups')],
    list: (aws): Promise<Item[]> => listCompute(aws, nodegroups),
  },
});

export const nodegroups: ComputeKind<Nodegroup, CreateNodegroupRequest> = {
  noun: 'node group',
  nameField: 'eksNodegroupName',
  declaration,
  async listNames(aws, request) {
    const page = await aws.send(eks, new ListNodegroupsCommand(request));
    return [page.nodegroups, page.nextToken];
  },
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
