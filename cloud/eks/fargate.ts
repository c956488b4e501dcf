import {
  CreateFargateProfileCommand,
  type CreateFargateProfileRequest,
  DeleteFargateProfileCommand,
  DescribeFargateProfileCommand,
  type FargateProfile,
} from '@aws-sdk/client-eks';
import type { ComputeKind } from './compute.ts';
import { inCluster, keyIn } from './lookups.ts';
import { eks } from './service.ts';

const profileByName = inCluster(async (aws, clusterName, fargateProfileName) => {
  return (await aws.send(eks, new DescribeFargateProfileCommand({ clusterName, fargateProfileName }))).fargateProfile;
});

export const fargateProfiles: ComputeKind<FargateProfile, CreateFargateProfileRequest> = {
  noun: 'Fargate profile',
  nameField: 'profileName',
  condition: {
    type: 'EKSFargateProfileReady',
    failedReason: 'EKSFargateReconciliationFailed',
    waitingReason: 'Creating',
  },
  read: (aws, { clusterName, name }) => aws.read(profileByName, keyIn(clusterName, name)),
  arnOf: (profile) => profile.fargateProfileArn,
  create: (aws, request) => aws.send(eks, new CreateFargateProfileCommand(request)),
  delete: (aws, { clusterName, name }) =>
    aws.send(eks, new DeleteFargateProfileCommand({ clusterName, fargateProfileName: name })),
};
