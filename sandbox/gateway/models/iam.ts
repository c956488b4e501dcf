import { text, trees, type Tree } from '../../tree.ts';
import { AwsError, onCode } from '../errors.ts';
import type { Exchange, Model } from '../model.ts';
import type { Region, World } from '../region.ts';
import { credentialOf } from '../requests.ts';
import type { Principal } from './eks/state.ts';

/** The EKS roles that an account prepared for CAPA has, and the services that they trust. */
export const seededEksRoles = new Map(
  Object.entries({ controlplane: 'eks', nodegroup: 'ec2', fargate: 'eks-fargate-pods' }).map(([use, service]) => [
    `eks-${use}.cluster-api-provider-aws.sigs.k8s.io`,
    `${service}.amazonaws.com`,
  ]),
);

/** IAM is global, so its state belongs to no one region. */
class Iam {
  readonly seededAccounts = new Set<string>();
  /** AWS's own policies by account and role. moto knows them only after a slow load. */
  readonly awsPolicies = new Map<string, Set<string>>();
  /** Assumed roles by access key. */
  readonly sessions = new Map<string, Principal>();
}

const states = new WeakMap<World, Iam>();

function iamOf({ world }: Region): Iam {
  const state = states.get(world) ?? new Iam();
  states.set(world, state);
  return state;
}

/** Every key that no AssumeRole gave out is a user of that name, whose secret is `sandbox`. */
export function principalByKey(region: Region, accessKey: string): Principal {
  return (
    iamOf(region).sessions.get(accessKey) ?? {
      arn: `arn:aws:iam::${region.account}:user/${accessKey}`,
      secretKey: 'sandbox',
    }
  );
}

export function principalOf(region: Region, { http }: Exchange): Principal {
  return principalByKey(region, http ? credentialOf(http).accessKey : 'sandbox');
}

/** Refuses, as EKS does, a role that does not exist or does not trust the service. */
export async function requireRole(
  region: Region,
  arn: string | undefined,
  service: string,
  refusal: (message: string) => Error,
): Promise<void> {
  const reply = await region
    .call('iam', 'GetRole', { RoleName: arn?.split('/').at(-1) })
    .catch(onCode('NoSuchEntity', {}));
  const trust = decodeURIComponent(text(reply, 'Role.AssumeRolePolicyDocument') ?? '');
  if (text(reply, 'Role.Arn') === arn && trust.includes(`"${service}"`)) return;
  throw refusal(
    `Role with arn: ${arn}, could not be assumed because it does not exist or the trusted entity is not correct`,
  );
}

/** The roles for EKS, AWS's managed policies, and who is behind temporary credentials. */
export const iam: Model = (region) => {
  const state = iamOf(region);
  const isAwsPolicy = (params: Tree): boolean => /^arn:[\w-]+:iam::aws:policy\//.test(text(params, 'PolicyArn') ?? '');

  async function awsPolicies({ RoleName }: Tree): Promise<Set<string>> {
    const key = `${region.account} ${text(await region.moto('iam', 'GetRole', { RoleName }), 'Role.RoleId')}`;
    const policies = state.awsPolicies.get(key) ?? new Set();
    state.awsPolicies.set(key, policies);
    return policies;
  }

  async function seed(): Promise<void> {
    for (const [RoleName, Service] of seededEksRoles) {
      const Statement = [{ Effect: 'Allow', Principal: { Service }, Action: 'sts:AssumeRole' }];
      const AssumeRolePolicyDocument = JSON.stringify({ Version: '2012-10-17', Statement });
      await region
        .moto('iam', 'CreateRole', { RoleName, AssumeRolePolicyDocument })
        .catch(onCode('EntityAlreadyExists', {}));
    }
    state.seededAccounts.add(region.account);
  }

  return {
    handlers: {
      'iam:*': async (_, next) => {
        if (!state.seededAccounts.has(region.account)) await seed();
        return next();
      },
      'iam:GetPolicy': ({ params }, next) => {
        const Arn = text(params, 'PolicyArn');
        return isAwsPolicy(params) ? { Policy: { Arn, PolicyName: Arn?.split('/').at(-1) } } : next();
      },
      'iam:AttachRolePolicy': async ({ params }, next) => {
        if (!isAwsPolicy(params)) return next();
        (await awsPolicies(params)).add(text(params, 'PolicyArn') ?? '');
        return {};
      },
      'iam:DetachRolePolicy': async ({ params }, next) =>
        (await awsPolicies(params)).delete(text(params, 'PolicyArn') ?? '') ? {} : next(),
      'iam:ListAttachedRolePolicies': async ({ params }, next) => {
        const own = [...(await awsPolicies(params))].map((PolicyArn) => ({
          PolicyArn,
          PolicyName: PolicyArn.split('/').at(-1),
        }));
        const result = await next();
        return { ...result, AttachedPolicies: [...trees(result, 'AttachedPolicies'), ...(params.Marker ? [] : own)] };
      },
      'iam:DeleteRole': async ({ params }, next) => {
        if ((await awsPolicies(params)).size === 0) return next();
        throw new AwsError('DeleteConflict', 'Cannot delete entity, must detach all policies first.', 409);
      },
      'sts:AssumeRole': async ({ params }, next) => {
        const result = await next();
        state.sessions.set(text(result, 'Credentials.AccessKeyId') ?? '', {
          arn: text(params, 'RoleArn') ?? '',
          secretKey: text(result, 'Credentials.SecretAccessKey') ?? '',
          expiresAt: Date.parse(text(result, 'Credentials.Expiration') ?? ''),
        });
        return result;
      },
    },
  };
};
