import { text } from '../../tree.ts';
import { onCode } from '../errors.ts';
import type { Handler, Model } from '../model.ts';
import type { Region } from '../region.ts';

/** The roles and instance profiles that an account prepared for CAPA has. */
export const seededIamNames = ['control-plane', 'controllers', 'nodes'].map(
  (name) => `${name}.cluster-api-provider-aws.sigs.k8s.io`,
);

const trustEc2 = JSON.stringify({
  Version: '2012-10-17',
  Statement: [{ Effect: 'Allow', Principal: { Service: 'ec2.amazonaws.com' }, Action: 'sts:AssumeRole' }],
});

async function seed(region: Region): Promise<void> {
  for (const name of seededIamNames) {
    await region.moto('iam', 'CreateRole', { RoleName: name, AssumeRolePolicyDocument: trustEc2 });
    await region.moto('iam', 'CreateInstanceProfile', { InstanceProfileName: name });
    await region.moto('iam', 'AddRoleToInstanceProfile', { InstanceProfileName: name, RoleName: name });
  }
}

/** Seeds IAM before its first use, and follows assumed roles into their accounts. */
export const identity: Model = (region) => {
  let seeded = false;
  const seedFirst: Handler = async (_, next) => {
    // IAM is global, so another region may have done it.
    if (!seeded) await seed(region).catch(onCode('EntityAlreadyExists', undefined));
    seeded = true;
    return next();
  };

  return {
    handlers: {
      'iam:*': seedFirst,
      'autoscaling:*': seedFirst,
      'ec2:RunInstances': seedFirst,
      'sts:AssumeRole': async ({ params }, next) => {
        const result = await next();
        const account = text(params, 'RoleArn')?.split(':')[4] ?? region.account;
        region.world.accounts.set(text(result, 'Credentials.AccessKeyId') ?? '', account);
        return result;
      },
    },
  };
};
