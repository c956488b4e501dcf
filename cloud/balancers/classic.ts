import * as sdk from '@aws-sdk/client-elastic-load-balancing';
import { required } from '../account/errors.ts';
import { allPages, type Calls, singleLookup } from '../account/lookup.ts';
import { elbQuotas } from '../account/quotas.ts';
import type { Service } from '../account/service.ts';
import { toTagList } from '../tags.ts';
import {
  type Balancer,
  type BalancerApi,
  balancerLookup,
  maxPageSize,
  type NewBalancer,
  tagLookup,
} from './balancer.ts';

export const elb: Service<sdk.ElasticLoadBalancingClient> = {
  id: 'Elastic Load Balancing',
  prefix: 'elasticloadbalancing',
  quotas: elbQuotas,
  connect: (config) => new sdk.ElasticLoadBalancingClient(config),
};

function describe(found: sdk.LoadBalancerDescription): Balancer {
  const name = required(found.LoadBalancerName, 'load balancer name');
  const listeners = (found.ListenerDescriptions ?? []).flatMap(({ Listener }) => Listener ?? []);
  return {
    ref: name,
    name,
    type: 'classic',
    dnsName: found.DNSName ?? '',
    hostedZoneId: found.CanonicalHostedZoneNameID,
    scheme: found.Scheme ?? 'internet-facing',
    vpcId: found.VPCId ?? '',
    state: 'active',
    zones: (found.AvailabilityZones ?? []).toSorted(),
    subnets: (found.Subnets ?? []).toSorted().map((id) => ({ id })),
    groupIds: (found.SecurityGroups ?? []).toSorted(),
    classic: {
      listeners: listeners.sort((a, b) => Number(a.LoadBalancerPort) - Number(b.LoadBalancerPort)),
      healthCheck: found.HealthCheck,
      instanceIds: (found.Instances ?? []).flatMap(({ InstanceId }) => InstanceId ?? []).sort(),
    },
  };
}

export function classicListener({ port, targetPort }: NewBalancer['ports'][number]): sdk.Listener {
  return { Protocol: 'TCP', LoadBalancerPort: port, InstanceProtocol: 'TCP', InstancePort: targetPort };
}

export function listClassicBalancers(aws: Calls): Promise<Balancer[]> {
  return allPages(async (Marker) => {
    const page = await aws.send(elb, new sdk.DescribeLoadBalancersCommand({ Marker, PageSize: maxPageSize }));
    return [page.LoadBalancerDescriptions?.map(describe), page.NextMarker];
  });
}

export const classicApi: BalancerApi = {
  balancers: balancerLookup(listClassicBalancers),
  tags: tagLookup(async (aws, LoadBalancerNames) => {
    const { TagDescriptions = [] } = await aws.send(elb, new sdk.DescribeTagsCommand({ LoadBalancerNames }));
    return TagDescriptions.map(({ LoadBalancerName = '', Tags = [] }) => [LoadBalancerName, Tags]);
  }),
  create: (aws, wanted) =>
    aws.send(
      elb,
      new sdk.CreateLoadBalancerCommand({
        LoadBalancerName: wanted.name,
        Scheme: wanted.scheme,
        Subnets: wanted.subnets.map(({ id }) => id),
        SecurityGroups: wanted.groupIds,
        Listeners: wanted.ports.map(classicListener),
        Tags: toTagList(wanted.tags),
      }),
    ),
  delete: (aws, LoadBalancerName) => aws.send(elb, new sdk.DeleteLoadBalancerCommand({ LoadBalancerName })),
  addTags: (aws, name, Tags) => aws.send(elb, new sdk.AddTagsCommand({ LoadBalancerNames: [name], Tags })),
  removeTags: (aws, name, keys) =>
    aws.send(elb, new sdk.RemoveTagsCommand({ LoadBalancerNames: [name], Tags: keys.map((Key) => ({ Key })) })),
  setGroups: (aws, LoadBalancerName, SecurityGroups) =>
    aws.send(elb, new sdk.ApplySecurityGroupsToLoadBalancerCommand({ LoadBalancerName, SecurityGroups })),

  // AWS allows one subnet per zone and at least one in all, so those that leave go first, but never the last one.
  async setSubnets(aws, { name: LoadBalancerName, subnets: attached }, wanted) {
    const without = (all: Balancer['subnets'], others: Balancer['subnets']): string[] =>
      all.map(({ id }) => id).filter((id) => !others.some((other) => other.id === id));
    const [leaving, joining] = [without(attached, wanted), without(wanted, attached)];
    const last = leaving.length === attached.length ? leaving.splice(0, 1) : [];
    const detach = (Subnets: string[]): Promise<unknown> =>
      aws.send(elb, new sdk.DetachLoadBalancerFromSubnetsCommand({ LoadBalancerName, Subnets }));
    if (leaving.length > 0) await detach(leaving);
    if (joining.length > 0) {
      await aws.send(elb, new sdk.AttachLoadBalancerToSubnetsCommand({ LoadBalancerName, Subnets: joining }));
    }
    if (last.length > 0) await detach(last);
  },
};

export const classicAttributes = singleLookup(async (aws, LoadBalancerName) => {
  const reply = await aws.send(elb, new sdk.DescribeLoadBalancerAttributesCommand({ LoadBalancerName }));
  return reply.LoadBalancerAttributes ?? {};
});
