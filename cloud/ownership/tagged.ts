// Finds the buckets, queues and load balancers of clusters without knowing their names.
import { allPages, listLookup } from '../account/lookup.ts';
import { fromTagList, roleTag, type Tags } from '../tags.ts';

interface Tagged {
  arn: string;
  tags: Tags;
}

/** Has one key, the empty string. CAPA's IAM policy allows this call. It can lag, so it only says where to look. */
export const taggedInRegion = listLookup<Tagged>({
  // More than one, or requests that come together would not share a call.
  maxKeys: 2,
  refresh: 'slow',
  async list(aws) {
    const { tagging, GetResourcesCommand } = await import('../storage/s3.ts');
    const request = {
      TagFilters: [{ Key: roleTag }],
      ResourceTypeFilters: ['s3', 'sqs', 'elasticloadbalancing:loadbalancer'],
      ResourcesPerPage: 100,
    };
    return allPages(async (PaginationToken) => {
      const page = await aws.send(tagging, new GetResourcesCommand({ ...request, PaginationToken }));
      return [
        page.ResourceTagMappingList?.map(({ ResourceARN: arn = '', Tags }) => ({ arn, tags: fromTagList(Tags) })),
        page.PaginationToken,
      ];
    });
  },
  keysOf: () => [''],
  idOf: ({ arn }) => arn,
});
