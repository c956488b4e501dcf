import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { SSMClient } from '@aws-sdk/client-ssm';
import { isRead, quotaPerOperation } from '../account/quotas.ts';
import type { Service } from '../account/service.ts';

export const secretsManager: Service<SecretsManagerClient> = {
  id: 'Secrets Manager',
  prefix: 'secretsmanager',
  quotas: quotaPerOperation(50, 50),
  connect: (config) => new SecretsManagerClient(config),
};

export const ssm: Service<SSMClient> = {
  id: 'SSM',
  prefix: 'ssm',
  quotas: (operation) =>
    isRead(operation) ? [{ name: 'reads', size: 40, perSecond: 40 }] : [{ name: operation, size: 3, perSecond: 3 }],
  connect: (config) => new SSMClient(config),
};
