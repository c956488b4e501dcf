import { text, texts, type Tree, trees } from '../../tree.ts';
import { AwsError, onCode } from '../errors.ts';
import { type Resource, resourcesOfKind } from '../inventory.ts';
import type { Model } from '../model.ts';
import { page } from '../paging.ts';
import type { Region } from '../region.ts';
import { parseXml } from '../xml.ts';

type Tags = Record<string, string>;

interface TaggedKind {
  /** As `ResourceTypeFilters` names it. */
  type: string;
  /** As the inventory names it. */
  kind: string;
  /** Absent where the id is the ARN. */
  arn?(resource: Resource, place: string): string;
  /** Absent where the inventory has the tags. */
  tags?(region: Region, id: string): Promise<Tags>;
}

const toTags = (pairs: Tree[]): Tags =>
  Object.fromEntries(pairs.map((tag) => [text(tag, 'Key') ?? '', text(tag, 'Value') ?? '']));

const kinds: TaggedKind[] = [
  { type: 'elasticloadbalancing:loadbalancer', kind: 'load-balancer' },
  { type: 'elasticloadbalancing:targetgroup', kind: 'target-group' },
  {
    type: 'elasticloadbalancing:loadbalancer',
    kind: 'classic-load-balancer',
    arn: ({ id }, place) => `arn:aws:elasticloadbalancing:${place}:loadbalancer/${id}`,
  },
  { type: 'secretsmanager:secret', kind: 'secret' },
  {
    type: 'ssm:parameter',
    kind: 'parameter',
    arn: ({ id }, place) => `arn:aws:ssm:${place}:parameter/${id.replace(/^\//, '')}`,
    tags: async (region, ResourceId) =>
      toTags(
        trees(await region.call('ssm', 'ListTagsForResource', { ResourceType: 'Parameter', ResourceId }), 'TagList'),
      ),
  },
  {
    type: 'sqs:queue',
    kind: 'queue',
    arn: ({ id }, place) => `arn:aws:sqs:${place}:${id.split('/').at(-1)}`,
    tags: async (region, QueueUrl) => ((await region.call('sqs', 'ListQueueTags', { QueueUrl })).Tags ?? {}) as Tags,
  },
  {
    type: 's3:bucket',
    kind: 'bucket',
    arn: ({ id }) => `arn:aws:s3:::${id}`,
    async tags(region, Bucket) {
      const reply = await region.call('s3', 'GetBucketTagging', { Bucket }).catch(onCode('NoSuchTagSet', undefined));
      return reply ? toTags(trees(parseXml(text(reply, 'body') ?? ''), 'TagSet.Tag')) : {};
    },
  },
];

const isOfType = ({ type }: TaggedKind, filter: string): boolean => type === filter || type.startsWith(`${filter}:`);

/** The tagging API, from what the other services show. moto's own leaves kinds out, and fails in some regions. */
export const tagging: Model = (region) => ({
  handlers: {
    'tagging:GetResources': async ({ params }) => {
      const [types, arns] = [texts(params, 'ResourceTypeFilters'), texts(params, 'ResourceARNList')];
      const unknown = types.find((filter) => !kinds.some((kind) => isOfType(kind, filter)));
      if (unknown) throw new AwsError('InvalidParameterException', `The sandbox lists no resources of type ${unknown}`);
      const passes = (tags: Tags): boolean =>
        trees(params, 'TagFilters').every((filter) => {
          const [value, values] = [tags[text(filter, 'Key') ?? ''], texts(filter, 'Values')];
          return value !== undefined && (values.length === 0 || values.includes(value));
        });
      const found: Tree[] = [];
      for (const kind of kinds.filter((each) => types.length === 0 || types.some((filter) => isOfType(each, filter)))) {
        for (const resource of await resourcesOfKind(region, kind.kind)) {
          const ResourceARN = kind.arn?.(resource, `${region.name}:${region.account}`) ?? resource.id;
          if (arns.length > 0 && !arns.includes(ResourceARN)) continue;
          const tags = (await kind.tags?.(region, resource.id)) ?? resource.tags;
          const Tags = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
          if (Tags.length > 0 && passes(tags)) found.push({ ResourceARN, Tags });
        }
      }
      const size = Math.min(Number(params.ResourcesPerPage ?? 50), region.settings.pageSize);
      const { items, token = '' } = page(
        found,
        (item) => text(item, 'ResourceARN') ?? '',
        size,
        text(params, 'PaginationToken'),
      );
      return { ResourceTagMappingList: items, PaginationToken: token };
    },
  },
});
