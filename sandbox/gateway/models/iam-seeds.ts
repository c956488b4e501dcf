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

const seedings = sharedState(() => new Map<string, Promise<void>>());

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

async function createEksRoles(region: Region): Promise<void> {
  for (const [name, service] of seededEksRoles) {
    await createRole(region, name, service).catch(onCode('EntityAlreadyExists', undefined));
  }
}

/** Makes what an account starts with, just before its first use. */
export const iamSeeds: Model = (region) => {
  // IAM is global, so a region that comes second waits until the first has finished.
  function once(name: string, seed: () => Promise<void>): Promise<void> {
    const [started, key] = [seedings(region.world), `${region.account} ${name}`];
    const seeding = started.get(key) ?? seed();
    started.set(key, seeding);
    return seeding;
  }

  const seedProfiles = (): Promise<void> =>
    once('profiles', () => createProfiles(region).catch(onCode('EntityAlreadyExists', undefined)));

  const beforeLaunch: Handler = (_, next) => seedProfiles().then(() => next());

  return {
    handlers: {
      'iam:*': async (_, next) => {
        await seedProfiles();
        await once('eks', () => createEksRoles(region));
        return next();
      },
      'autoscaling:*': beforeLaunch,
      'ec2:RunInstances': beforeLaunch,
    },
  };
};
