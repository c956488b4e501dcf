import { type Cluster, DescribeClusterCommand, DescribeUpdateCommand, type Update } from '@aws-sdk/client-eks';
import { unless } from '../account/errors.ts';
import { type Calls, type Lookup, singleLookup } from '../account/lookup.ts';
import { eks } from './service.ts';

export const clusterByName: Lookup<Cluster | undefined> = singleLookup(
  async (aws, name) => (await unless(aws.send(eks, new DescribeClusterCommand({ name })), 'not-found'))?.cluster,
);

/** The key of something inside a cluster. */
export function keyIn(clusterName: string, ...parts: string[]): string {
  return [clusterName, ...parts].join('\n');
}

/** Reads one thing inside a cluster by a key from `keyIn`, and gives undefined where it does not exist. */
export function inCluster<Value>(
  get: (aws: Calls, clusterName: string, ...parts: string[]) => Promise<Value | undefined>,
): Lookup<Value | undefined> {
  return singleLookup((aws, key) => {
    const [clusterName = '', ...parts] = key.split('\n');
    return unless(get(aws, clusterName, ...parts), 'not-found');
  });
}

/** By cluster, update id and, for a node group's update, the group's name. CAPA's IAM policy does not allow the call. */
export const updateById: Lookup<Update | 'denied' | undefined> = inCluster(
  async (aws, name, updateId, nodegroupName) => {
    const reply = await unless(aws.send(eks, new DescribeUpdateCommand({ name, updateId, nodegroupName })), 'denied');
    return reply ? reply.update : 'denied';
  },
);
