// This module and the SDK behind it are loaded on first use.
import { ResourceGroupsTaggingAPIClient } from '@aws-sdk/client-resource-groups-tagging-api';
import { sharedQuota } from '../account/quotas.ts';
import type { Service } from '../account/service.ts';

export { GetResourcesCommand } from '@aws-sdk/client-resource-groups-tagging-api';

export const service: Service<ResourceGroupsTaggingAPIClient> = {
  id: 'Resource Groups Tagging API',
  prefix: 'tag',
  quotas: sharedQuota(15, 15),
  connect: (config) => new ResourceGroupsTaggingAPIClient(config),
};
