// Few clusters publish an issuer, so this module and the SDK behind it are loaded on first use.
import { CloudFrontClient } from '@aws-sdk/client-cloudfront';
import { sharedQuota } from '../account/quotas.ts';
import type { Service } from '../account/service.ts';

export {
  CreateDistributionWithTagsCommand,
  CreateOriginAccessControlCommand,
  DeleteDistributionCommand,
  DeleteOriginAccessControlCommand,
  GetDistributionCommand,
  GetOriginAccessControlCommand,
  ListDistributionsCommand,
  ListOriginAccessControlsCommand,
  ListTagsForResourceCommand,
  TagResourceCommand,
  UntagResourceCommand,
  UpdateDistributionCommand,
} from '@aws-sdk/client-cloudfront';

export const service: Service<CloudFrontClient> = {
  id: 'CloudFront',
  prefix: 'cloudfront',
  // AWS publishes no figure; the budget slows down by itself if this is too much.
  quotas: sharedQuota(10, 5),
  connect: (config) => new CloudFrontClient(config),
};
