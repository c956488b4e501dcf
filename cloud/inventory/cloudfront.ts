import type { Aws } from '../account/aws.ts';
import { unless } from '../account/errors.ts';
import { allPages } from '../account/lookup.ts';
import type { Change } from '../engine/change.ts';
import { deleteControl } from '../issuer/access-control.ts';
import { planRemoval } from '../issuer/distribution.ts';
import { type Distribution, distributionById, tagsByArn } from '../issuer/lookups.ts';
import { issuerBucketPrefix } from '../issuer/scope.ts';
import { cloudFront, ListDistributionsCommand, TagResourceCommand } from '../issuer/sdk.ts';
import { toTagList } from '../tags.ts';
import { describeEach, type Listing } from './item.ts';

/** An account's distributions share one access control, which CloudFront lets go only after the last of them. */
function removal(found: Distribution | undefined): Change[] {
  const controlId = found?.config.Origins?.Items?.[0]?.OriginAccessControlId;
  return (planRemoval(found).changes ?? []).map((change) => ({
    ...change,
    async apply(aws: Aws, token: string) {
      await change.apply(aws, token);
      if (change.kind === 'delete' && controlId) await unless(deleteControl(aws, controlId), 'busy', 'not-found');
    },
  }));
}

export const distributions: Listing = {
  kind: 'cloudfront-distribution',
  isGlobal: true,
  async list(aws) {
    // Issuers use CloudFront in no other partition.
    if (aws.partition !== 'aws') return [];
    const all = await allPages(async (Marker) => {
      const { DistributionList: page } = await aws.send(cloudFront, new ListDistributionsCommand({ Marker }));
      return [page?.Items, page?.NextMarker];
    });
    const ofIssuers = all.filter(({ Origins }) => Origins?.Items?.some(({ Id }) => Id?.startsWith(issuerBucketPrefix)));
    return describeEach(ofIssuers, async ({ Id = '', ARN: Resource = '' }) => ({
      id: Resource,
      tags: await aws.read(tagsByArn, Resource),
      setTags: (view, tags) =>
        view.send(cloudFront, new TagResourceCommand({ Resource, Tags: { Items: toTagList(tags) } })),
      removal: async (view) => removal(await view.read(distributionById, Id)),
    }));
  },
};
