import type { DistributionConfig, DistributionSummary } from '@aws-sdk/client-cloudfront';
import { required, unless } from '../account/errors.ts';
import { lazyService } from '../account/lazy-service.ts';
import { allPages, type Calls, listLookup, singleLookup } from '../account/lookup.ts';
import { fromTagList, type Tags } from '../tags.ts';

export const cloudFront = lazyService(() => import('./sdk.ts'));

export interface Distribution {
  id: string;
  arn: string;
  domain: string;
  isDeployed: boolean;
  /** A change must name the version that it was made from. */
  version: string | undefined;
  config: DistributionConfig;
}

export function listDistributions(aws: Calls): Promise<DistributionSummary[]> {
  return allPages(async (Marker) => {
    const { DistributionList: page } = await cloudFront(aws, 'ListDistributions', { Marker });
    return [page?.Items, page?.NextMarker];
  });
}

/** By the id of an origin, or of the access control that an origin uses. */
export const distributionsByOrigin = listLookup({
  maxKeys: Number.MAX_SAFE_INTEGER,
  list: async (aws) =>
    (await listDistributions(aws)).map(({ Id = '', Origins }) => ({
      id: Id,
      keys: Origins?.Items?.flatMap((origin) => [origin.Id, origin.OriginAccessControlId]) ?? [],
    })),
  keysOf: ({ keys }) => keys,
  idOf: ({ id }) => id,
});

export const distributionById = singleLookup(async (aws, id): Promise<Distribution | undefined> => {
  const reply = await unless(cloudFront(aws, 'GetDistribution', { Id: id }), 'not-found');
  const found = reply?.Distribution;
  return (
    found && {
      id,
      arn: required(found.ARN, 'distribution ARN'),
      domain: required(found.DomainName, 'distribution domain'),
      isDeployed: found.Status === 'Deployed',
      version: reply.ETag,
      config: required(found.DistributionConfig, 'distribution config'),
    }
  );
});

export const tagsByArn = singleLookup(async (aws, Resource): Promise<Tags> => {
  return fromTagList((await cloudFront(aws, 'ListTagsForResource', { Resource })).Tags?.Items);
});

export const accessControlsByName = listLookup({
  maxKeys: Number.MAX_SAFE_INTEGER,
  list: (aws) =>
    allPages(async (Marker) => {
      const { OriginAccessControlList: page } = await cloudFront(aws, 'ListOriginAccessControls', { Marker });
      return [page?.Items, page?.NextMarker];
    }),
  keysOf: ({ Name }) => [Name],
  idOf: ({ Id }) => Id,
});
