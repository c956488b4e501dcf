import { clusterObjects } from '../../sandbox/objects.ts';
import { texts } from '../../sandbox/tree.ts';
import type { Counts, WorkloadName } from '../results.ts';
import { namespace, region, type Lack, type Rig } from '../rig.ts';
import { numbered, timeDeletion, untilReady, type Workload } from './workload.ts';

/** What that many default VPCs over three zones hold. */
export function networks(count: number): Counts {
  const each = { vpc: 1, 'internet-gateway': 1, subnet: 6, 'route-table': 6, 'nat-gateway': 3, address: 3 };
  return Object.fromEntries(Object.entries(each).map(([kind, number]) => [kind, number * count]));
}

/** The fleet's cluster that gets the machine or pool with this index. */
export function clusterFor(rig: Rig, index: number): string {
  return `cluster-${index % rig.profile.clusters}`;
}

/** A manager gains nothing by reporting a cluster ready before it can carry traffic. */
export async function natGatewaysLacking(rig: Rig, count: number): Promise<Lack> {
  const states = texts(await rig.inAws((place) => place.list('nat-gateway')), 'state');
  const available = states.filter((state) => state === 'available').length;
  return available < 3 * count && `${available} NAT gateways available`;
}

async function balancersLacking(rig: Rig): Promise<Lack> {
  const reply = await rig.inAws((place) => place.call('elbv2', 'DescribeLoadBalancers'));
  return texts(reply, 'LoadBalancers.State.Code').includes('provisioning') && 'a balancer still provisioning';
}

function createClusters(name: WorkloadName, size: (rig: Rig) => number): Workload {
  return {
    name,
    run: (rig) =>
      rig.time(async () => {
        await rig.create(numbered('cluster', size(rig)).flatMap((name) => clusterObjects({ namespace, name, region })));
        await untilReady(rig, 'AWSCluster', size(rig));
        await rig.until(async () => (await natGatewaysLacking(rig, size(rig))) || balancersLacking(rig));
      }),
    check: (rig) =>
      rig.expectResources({ ...networks(size(rig)), 'load-balancer': size(rig), 'target-group': size(rig) }),
  };
}

export const oneCluster = createClusters('one-cluster', () => 1);

export const clusters = createClusters('clusters', (rig) => rig.profile.clusters);

export const deleteClusters: Workload = {
  name: 'delete-clusters',
  needs: ['clusters'],
  run: (rig) => timeDeletion(rig, 'Cluster'),
  check: (rig) => rig.expectResources({}, { only: true }),
};
