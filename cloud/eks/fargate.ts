import {
  CreateFargateProfileCommand,
  type CreateFargateProfileRequest,
  DeleteFargateProfileCommand,
  DescribeFargateProfileCommand,
  type FargateProfile,
  ListFargateProfilesCommand,
} from '@aws-sdk/client-eks';
import { declareResource } from '../declarations/declaration.ts';
import { allow, serviceLinkedRole } from '../declarations/grants.ts';
import type { Item } from '../inventory/item.ts';
import type { ComputeKind } from './compute.ts';
import { listCompute } from './listing.ts';
import { inCluster, keyIn } from './lookups.ts';
import { eks } from './service.ts';

const profileByName = inCluster(async (aws, clusterName, fargateProfileName) => {
  return (await aws.send(eks, new DescribeFargateProfileCommand({ clusterName, fargateProfileName }))).fargateProfile;
});

const declaration = declareResource({
  condition: {
    type: 'EKSFargateProfileReady',
    failedReason: 'EKSFargateReconciliationFailed',
    waitingReason: 'Creating',
  },
  permissions: {
    fargate: (setup) => [
      allow('eks', 'CreateFargateProfile DeleteFargateProfile DescribeFargateProfile', { for: 'Fargate profiles' }),
      serviceLinkedRole(setup, 'eks-fargate', 'Fargate profile'),
    ],
  },
  listing: {
    kind: 'fargate-profile',
    order: { stage: 'compute', position: 4 },
    permissions: [allow('eks', 'DescribeFargateProfile ListFargateProfiles')],
    list: (aws): Promise<Item[]> => listCompute(aws, fargateProfiles),
  },
});

export const fargateProfiles: ComputeKind<FargateProfile, CreateFargateProfileRequest> = {
  noun: 'Fargate profile',
  nameField: 'profileName',
  declaration,
  async listNames(aws, request) {
    const page = await aws.send(eks, new ListFargateProfilesCommand(request));
    return [page.fargateProfileNames, page.nextToken];
  },
  read: (aws, { clusterName, name }) => aws.read(profileByName, keyIn(clusterName, name)),
  arnOf: (profile) => profile.fargateProfileArn,
  create: (aws, request) => aws.send(eks, new CreateFargateProfileCommand(request)),
  delete: (aws, { clusterName, name }) =>
    aws.send(eks, new DeleteFargateProfileCommand({ clusterName, fargateProfileName: name })),
};
