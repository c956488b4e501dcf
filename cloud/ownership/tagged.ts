// Finds the buckets, queues and load balancers of clusters without knowing their names.
import { lazyService } from '../account/lazy-service.ts';
import { allPages, type Calls, listLookup } from '../account/lookup.ts';
import { declarePermissions } from '../declarations/declaration.ts';
import { allow } from '../declarations/grants.ts';
import { fromTagList, roleTag, type Tags } from '../tags.ts';

export const taggingApi = lazyService(() => import('./tagging-sdk.ts'));

interface Tagged {
  arn: string;
  tags: Tags;
}

declarePermissions({ core: [allow('tag', 'GetResources')] });

/** What Capstan or CAPA made in the region, of these types. */
export async function listTagged(aws: Calls, ResourceTypeFilters: string[]): Promise<Tagged[]> {
  const request = { TagFilters: [{ Key: roleTag }], ResourceTypeFilters, ResourcesPerPage: 100 };
  return allPages(async (PaginationToken) => {
    const page = await taggingApi(aws, 'GetResources', { ...request, PaginationToken });
    return [
      page.ResourceTagMappingList?.map(({ ResourceARN: arn = '', Tags }) => ({ arn, tags: fromTagList(Tags) })),
      page.PaginationToken,
    ];
  });
}

/** Read it with the key ''. CAPA's IAM policy allows this call. It can lag, so it is no proof of ownership. */
export const taggedInRegion = listLookup<Tagged>({
  // More than one, or requests that come together would not share a call.
  maxKeys: 2,
  refresh: 'slow',
  list: (aws) => listTagged(aws, ['s3', 'sqs', 'elasticloadbalancing:loadbalancer']),
  keysOf: () => [''],
  idOf: ({ arn }) => arn,
});
