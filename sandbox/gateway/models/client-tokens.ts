import { isDeepStrictEqual } from 'node:util';
import { text, texts, type Tree } from '../../tree.ts';
import { isGone } from '../ec2/kinds.ts';
import { AwsError } from '../errors.ts';
import type { Model } from '../model.ts';
import { reservationsOf } from './describes.ts';

/** A repeated EC2 call with the same client token gives the first call's resource again. */
export const clientTokens: Model = (region) => {
  const firstCalls = new Map<string, { params: Tree; result: Tree }>();

  /** A launch into a subnet or zone is idempotent only within that zone. */
  async function zoneOf(params: Tree): Promise<string | undefined> {
    const subnet = await region.find('subnet', text(params, 'SubnetId') ?? text(params, 'NetworkInterface.SubnetId'));
    return text(subnet, 'availabilityZone') ?? text(params, 'Placement.AvailabilityZone');
  }

  async function replay(action: string, result: Tree): Promise<Tree> {
    if (action === 'CreateNatGateway') {
      return { ...result, natGateway: await region.find('nat-gateway', text(result, 'natGateway.natGatewayId')) };
    }
    if (action !== 'RunInstances') return result;
    const instances = await region.list('instance', texts(result, 'instancesSet.instanceId'));
    if (!instances.every(isGone)) return { ...reservationsOf(instances)[0] };
    throw new AwsError('IdempotentInstanceTerminated', 'The client token is associated with a terminated instance.');
  }

  return {
    handlers: {
      'ec2:*': async ({ action, params }, next) => {
        const token = text(params, 'ClientToken');
        if (!token) return next();
        const limit = action.includes('LaunchTemplate') ? 128 : 64;
        if (token.length > limit || /[^ -~]/.test(token)) {
          throw new AwsError('InvalidParameterValue', `A client token has at most ${limit} ASCII characters`);
        }
        const key = JSON.stringify([action, token, action === 'RunInstances' && (await zoneOf(params))]);
        const first = firstCalls.get(key);
        if (first && isDeepStrictEqual(first.params, params)) return replay(action, first.result);
        if (first) {
          const message =
            'Arguments on this idempotent request are inconsistent with arguments used in previous request(s).';
          throw new AwsError('IdempotentParameterMismatch', message);
        }
        const result = await next();
        firstCalls.set(key, { params, result });
        return result;
      },
    },
  };
};
