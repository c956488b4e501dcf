import { text, texts, trees, type Tree } from '../../tree.ts';
import { isGone, tagsOf } from '../ec2/kinds.ts';
import { AwsError } from '../errors.ts';
import type { Model } from '../model.ts';

/** Dedicated Hosts: found by id or tag key, and released only when empty. */
export const hosts: Model = (region) => {
  async function find(ids: string[]): Promise<Tree[]> {
    const all = trees(await region.moto('ec2', 'DescribeHosts'), 'hostSet').map((host): Tree => ({
      ...host,
      allocationTime: new Date(Number(host.allocationTime) * 1000).toISOString(),
    }));
    const unknown = ids.find((id) => !all.some(({ hostId }) => hostId === id));
    if (unknown) throw new AwsError('InvalidHostID.NotFound', `The host ${unknown} does not exist`);
    return ids.length > 0 ? all.filter((host) => ids.includes(text(host, 'hostId') ?? '')) : all;
  }

  return {
    handlers: {
      'ec2:DescribeHosts': async ({ params }) => {
        const filters = trees(params, 'Filter');
        if (filters.some(({ Name }) => Name !== 'tag-key')) {
          throw new AwsError('InvalidParameterValue', 'The sandbox filters hosts only by tag-key');
        }
        const passes = (host: Tree): boolean =>
          filters.every((filter) => texts(filter, 'Value').some((key) => key in tagsOf(host)));
        return { hostSet: (await find(texts(params, 'HostId'))).filter(passes) };
      },
      'ec2:ReleaseHosts': async ({ params }, next) => {
        const live = (await region.list('instance')).filter((instance) => !isGone(instance));
        const occupied = texts(params, 'HostId').filter((id) => texts(live, 'placement.hostId').includes(id));
        if (occupied.length === 0) return next();
        const error = { code: 'Client.InvalidHost.Occupied', message: 'The host is occupied by instances' };
        return { successful: [], unsuccessful: occupied.map((resourceId) => ({ resourceId, error })) };
      },
      'ec2:RunInstances': async ({ params }, next) => {
        if (text(params, 'Placement.HostId')) await find(texts(params, 'Placement.HostId'));
        return next();
      },
    },
  };
};
