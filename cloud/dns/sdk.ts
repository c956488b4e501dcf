// Few clusters have a DNS name of their own, so this module and the SDK behind it are loaded on first use.
import { Route53Client } from '@aws-sdk/client-route-53';
import { sharedQuota } from '../account/quotas.ts';
import type { Service } from '../account/service.ts';

export {
  AssociateVPCWithHostedZoneCommand,
  ChangeResourceRecordSetsCommand,
  DisassociateVPCFromHostedZoneCommand,
  GetChangeCommand,
  GetHostedZoneCommand,
  ListHostedZonesCommand,
  ListResourceRecordSetsCommand,
} from '@aws-sdk/client-route-53';

export const service: Service<Route53Client> = {
  id: 'Route 53',
  prefix: 'route53',
  quotas: sharedQuota(5, 5),
  connect: (config) => new Route53Client(config),
};
