import { onCode } from '../errors.ts';
import type { Handler, Model } from '../model.ts';
import type { Region } from '../region.ts';
import { sharedState } from '../shared-state.ts';

/** The roles and instance profiles that an account prepared for CAPA has. */
export const seededIamNames = ['control-plane', 'controllers', 'nodes'].map(
  (name) => `${name}.cluster-api-provider-aws.sigs.k8s.io`,
);

/** The EKS roles that an account prepared for CAPA has, and the services that they trust. */
export const seededEksRoles = new Map(
  Object.entries({ controlplane: 'eks', nodegroup: 'ec2', fargate: 'eks-fargate-pods' }).map(([use, service]) => [
    `eks-${use}.cluster-api-provider-aws.sigs.k8s.io`,
    `${service}.amazonaws.com`,
  ]),
);

const accountsWithEksRoles = sharedState(() => new Set<string>());
const latestSeeding = sharedState(() => ({ done: Promise.resolve() }));

function createRole(region: Region, RoleName: string, Service: string): Promise<unknown> {
  const Statement = [{ Effect: 'Allow', Principal: { Service }, Action: 'sts:AssumeRole' }];
  const AssumeRolePolicyDocument = JSON.stringify({ Version: '2012-10-17', Statement });
  return region.moto('iam', 'CreateRole', { RoleName, AssumeRolePolicyDocument });
}

async function createProfiles(region: Region): Promise<void> {
  for (const name of seededIamNames) {
    await createRole(region, name, 'ec2.amazonaws.com');
    await region.moto('iam', 'CreateInstanceProfile', { InstanceProfileName: name });
    await region.moto('iam', 'AddRoleToInstanceProfile', { InstanceProfileName: name, RoleName: name });
  }
}

/** Makes what an account starts with, just before its first use. IAM is global, so another region may have done it. */
export const iamSeeds: Model = (region) => {
  let hasProfiles = false;

  async function seedProfiles(): Promise<void> {
    if (hasProfiles) return;
    // Regions take turns, or one could meet the first role of another and launch before the profiles exist.
    const latest = latestSeeding(region.world);
    const seed = (): Promise<void> => createProfiles(region).catch(onCode('EntityAlreadyExists', undefined));
    await (latest.done = latest.done.then(seed, seed));
    hasProfiles = true;
  }

  async function seedEksRoles(): Promise<void> {
    const seeded = accountsWithEksRoles(region.world);
    if (seeded.has(region.account)) return;
    for (const [name, service] of seededEksRoles) {
      await createRole(region, name, service).catch(onCode('EntityAlreadyExists', undefined));
    }
    seeded.add(region.account);
  }

  const beforeLaunch: Handler = (_, next) => seedProfiles().then(() => next());

  return {
    handlers: {
      'iam:*': async (_, next) => {
        await seedProfiles();
        await seedEksRoles();
        return next();
      },
      'autoscaling:*': beforeLaunch,
      'ec2:RunInstances': beforeLaunch,
    },
  };
};
