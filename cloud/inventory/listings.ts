import { balancers, targetGroups } from './balancers.ts';
import { parameters, secrets } from './bootstrap-data.ts';
import { buckets } from './buckets.ts';
import { distributions } from './cloudfront.ts';
import { dnsRecords } from './dns.ts';
import * as ec2 from './ec2.ts';
import { eksClusters, eksFargateProfiles, eksNodegroups } from './eks.ts';
import { oidcProviders, roles } from './iam.ts';
import { queues, rules } from './instance-events.ts';
import type { Listing } from './item.ts';
import { scalingGroups } from './scaling.ts';

/**
 * Every kind that Capstan makes, each before those that it uses. Deleting and retagging both go in this order, so the
 * VPC shows whose a cluster was until all else is done.
 */
export const stages: Listing[][] = [
  // A DNS name or an OIDC provider must not outlast what it points to: someone else could get that.
  [dnsRecords, oidcProviders, rules],
  [ec2.instances, scalingGroups, eksNodegroups, eksFargateProfiles, balancers, distributions, queues],
  [
    eksClusters,
    targetGroups,
    ec2.launchTemplates,
    ec2.hosts,
    ec2.volumes,
    ec2.interfaces,
    secrets,
    parameters,
    buckets,
  ],
  [roles, ec2.natGateways, ec2.endpoints],
  [ec2.addresses, ec2.routeTables, ec2.securityGroups],
  [ec2.subnets, ec2.internetGateways, ec2.egressOnlyGateways, ec2.carrierGateways],
  [ec2.vpcs],
];

export const listings = stages.flat();
