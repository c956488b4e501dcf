import * as sdk from '@aws-sdk/client-eks';
import type { Aws } from '../account/aws.ts';
import { unless } from '../account/errors.ts';
import { allPages } from '../account/lookup.ts';
import { allow } from '../declarations/grants.ts';
import type { Compute, ComputeKind, ComputeName } from '../eks/compute.ts';
import { fargateProfiles } from '../eks/fargate.ts';
import { clusterByName } from '../eks/lookups.ts';
import { nodegroups } from '../eks/nodegroup.ts';
import { eks } from '../eks/service.ts';
import { destroy, keyed } from '../engine/change.ts';
import { cloudProviderTag, roleTag } from '../tags.ts';
import { describeEach, type Item, type Listing } from './item.ts';

function itemOf(resourceArn = '', name: string, found: Compute, remove: (aws: Aws) => Promise<unknown>): Item {
  return {
    id: resourceArn,
    name,
    tags: found.tags ?? {},
    isEnding: found.status === 'DELETING',
    setTags: (aws, tags) => aws.send(eks, new sdk.TagResourceCommand({ resourceArn, tags })),
    removal: () => [destroy(resourceArn, keyed([resourceArn], remove))],
  };
}

export const eksClusters: Listing = {
  kind: 'eks-cluster',
  order: { stage: 'used-by-compute', position: 1 },
  permissions: [allow('eks', 'DescribeCluster ListClusters')],
  async list(aws) {
    const names = await allPages(async (nextToken) => {
      const page = await aws.send(eks, new sdk.ListClustersCommand({ nextToken }));
      return [page.clusters, page.nextToken];
    });
    return describeEach(names, async (name) => {
      const found = await aws.read(clusterByName, name);
      if (!found) return undefined;
      const remove = (view: Aws): Promise<unknown> => view.send(eks, new sdk.DeleteClusterCommand({ name }));
      const { arn, status, tags, endpoint, resourcesVpcConfig } = found;
      return { ...itemOf(arn, name, { status, tags }, remove), endpoint, vpcId: resourcesVpcConfig?.vpcId };
    });
  },
};

function computeListing<Found extends Compute>(
  listing: Omit<Listing, 'list'>,
  compute: Pick<ComputeKind<Found, never>, 'read' | 'arnOf' | 'delete'>,
  page: (aws: Aws, request: { clusterName: string; nextToken?: string }) => Promise<[string[]?, string?]>,
): Listing {
  async function listIn(aws: Aws, { name: clusterName = '', tags, vpcId }: Item): Promise<Item[]> {
    const names = allPages(async (nextToken) => {
      const [items, next] = await page(aws, { clusterName, nextToken });
      return [items, next];
    });
    return describeEach((await unless(names, 'not-found')) ?? [], async (name) => {
      const scope: ComputeName = { clusterName, name };
      const found = await compute.read(aws, scope);
      if (!found) return undefined;
      // CAPA gives them only a tag that other tools use too.
      const isCapas = roleTag in tags && found.tags?.[cloudProviderTag(clusterName)] === 'owned';
      const item = itemOf(compute.arnOf(found), name, found, (view) => compute.delete(view, scope));
      return { ...item, vpcId, madeFor: isCapas ? clusterName : undefined };
    });
  }
  return {
    ...listing,
    list: async (aws) => (await Promise.all((await eksClusters.list(aws)).map((each) => listIn(aws, each)))).flat(),
  };
}

export const eksNodegroups = computeListing(
  {
    kind: 'eks-nodegroup',
    order: { stage: 'compute', position: 3 },
    permissions: [allow('eks', 'DescribeNodegroup ListNodegroups')],
  },
  nodegroups,
  async (aws, request) => {
    const page = await aws.send(eks, new sdk.ListNodegroupsCommand(request));
    return [page.nodegroups, page.nextToken];
  },
);

export const eksFargateProfiles = computeListing(
  {
    kind: 'fargate-profile',
    order: { stage: 'compute', position: 4 },
    permissions: [allow('eks', 'DescribeFargateProfile ListFargateProfiles')],
  },
  fargateProfiles,
  async (aws, request) => {
    const page = await aws.send(eks, new sdk.ListFargateProfilesCommand(request));
    return [page.fargateProfileNames, page.nextToken];
  },
);
