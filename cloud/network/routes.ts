import { CreateRouteCommand, ReplaceRouteCommand, type Route, type RouteTable } from '@aws-sdk/client-ec2';
import { ec2 } from '../account/services.ts';
import { type Change, type Plan, type Resource, resource, update } from '../engine/resource.ts';
import { isIpv6Block } from './cidr.ts';
import { readInManagedVpc } from './find-vpc.ts';
import { routeTablesByVpc } from './lookups.ts';
import type { Nat } from './nat-gateways.ts';
import { type RoutedSubnet, routeTablesCondition } from './route-tables.ts';
import type { NetworkScope } from './scope.ts';

const targetFields = ['GatewayId', 'NatGatewayId', 'CarrierGatewayId', 'EgressOnlyInternetGatewayId'] as const;

interface WantedRoute {
  destination: string;
  field: (typeof targetFields)[number];
  /** No route is made without one. */
  target: string | undefined;
}

export const anyIpv4 = '0.0.0.0/0';
export const anyIpv6 = '::/0';
const nat64Prefix = '64:ff9b::/96';

type Tables = Resource<RoutedSubnet[]>;
type Gateway = Resource<string | undefined>;

export function gatewayRoutesResource(
  scope: NetworkScope,
  needs: { tables: Tables; internet: Gateway; egressOnly: Gateway; carrier: Gateway },
): Resource {
  return resource({
    id: 'gateway-routes',
    condition: routeTablesCondition,
    needs,
    observe: (aws) => readInManagedVpc(aws, scope, routeTablesByVpc),
    diff: (observed, { tables, internet, egressOnly, carrier }) =>
      planRoutes(observed, tables, ({ isPublic, isIpv6, zoneType }) => {
        if (!isPublic)
          return isIpv6 ? [{ destination: anyIpv6, field: 'EgressOnlyInternetGatewayId', target: egressOnly }] : [];
        if (zoneType === 'wavelength-zone')
          return [{ destination: anyIpv4, field: 'CarrierGatewayId', target: carrier }];
        return (isIpv6 ? [anyIpv4, anyIpv6] : [anyIpv4]).map((destination) => ({
          destination,
          field: 'GatewayId',
          target: internet,
        }));
      }),
  });
}

/** Apart from the other routes, because only these have to wait for the NAT gateways. */
export function natRoutesResource(scope: NetworkScope, needs: { tables: Tables; nats: Resource<Nat[]> }): Resource {
  return resource({
    id: 'nat-routes',
    condition: routeTablesCondition,
    needs,
    observe: (aws) => readInManagedVpc(aws, scope, routeTablesByVpc),
    diff: (observed, { tables, nats }) =>
      planRoutes(observed, tables, ({ isPublic, cidrBlock, availabilityZone, parentZoneName }) => {
        if (isPublic) return [];
        const [nearest = nats[0]] = [availabilityZone, parentZoneName].flatMap((name) =>
          nats.filter(({ zone }) => zone === name),
        );
        return [{ destination: cidrBlock ? anyIpv4 : nat64Prefix, field: 'NatGatewayId', target: nearest?.id }];
      }),
  });
}

function planRoutes(
  observed: RouteTable[],
  subnets: RoutedSubnet[],
  wanted: (subnet: RoutedSubnet) => WantedRoute[],
): Plan {
  const changes = subnets
    .filter(({ managed }) => managed)
    .flatMap((subnet) => {
      const table = observed.find(({ RouteTableId }) => RouteTableId === subnet.routeTableId);
      return wanted(subnet).flatMap((route) => routeChanges(table ?? { RouteTableId: subnet.routeTableId }, route));
    });
  return { changes };
}

function routeChanges(
  { RouteTableId, Routes = [] }: RouteTable,
  { destination, field, target }: WantedRoute,
): Change[] {
  const destinationField = isIpv6Block(destination) ? 'DestinationIpv6CidrBlock' : 'DestinationCidrBlock';
  const current = Routes.find((route) => route[destinationField] === destination);
  if (!target || current?.[field] === target || (current && isDiverted(current))) return [];
  const request = { RouteTableId, [destinationField]: destination, [field]: target };
  const summary = `route ${destination} to ${target} in ${RouteTableId}`;
  return [
    update(summary, (aws) =>
      current ? aws.send(ec2, new ReplaceRouteCommand(request)) : aws.send(ec2, new CreateRouteCommand(request)),
    ),
  ];
}

/** Someone sent the traffic through a transit gateway, a firewall or the like, and that is theirs to decide. */
function isDiverted(route: Route): boolean {
  return !targetFields.some((field) => /^(igw|nat|cagw|eigw)-/.test(route[field] ?? ''));
}
