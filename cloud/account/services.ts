import { EC2Client } from '@aws-sdk/client-ec2';
import { STSClient } from '@aws-sdk/client-sts';
import { ec2Quotas, sharedQuota } from './quotas.ts';
import type { Service } from './service.ts';

export const ec2: Service<EC2Client> = {
  id: 'EC2',
  prefix: 'ec2',
  quotas: ec2Quotas,
  connect: (config) => new EC2Client(config),
};

export const sts: Service<STSClient> = {
  id: 'STS',
  prefix: 'sts',
  quotas: sharedQuota(600, 600),
  connect: (config) => new STSClient(config),
};
