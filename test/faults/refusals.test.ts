import { expect } from 'vitest';
import { KubeError } from '../../sandbox/kube/client.ts';
import { eventually } from '../envtest/support/index.ts';
import { Replica } from './support/replica.ts';
import { useFaultSandbox } from './support/suite.ts';
import { newAccount, Tenant } from './support/tenant.ts';

const { test } = useFaultSandbox();

test('a VPC that can neither be recorded nor finished for longer than the window stays the only one', async ({
  sandbox,
  onTestFinished,
}) => {
  const tenant = await Tenant.open(sandbox, 'refused', newAccount());
  const { aws } = tenant;
  const denial = aws.deny('ModifyVpcAttribute');
  let [refusing, refusals] = [true, 0];
  const options = {
    flags: ['--watch-filter=refused', '--aws-consistency-window=3s'],
    env: { AWS_ACCESS_KEY_ID: `REFUSED${tenant.account}` },
  };
  const replica = await Replica.start(sandbox, options, async ({ path }, proceed) => {
    if (!refusing || !path.includes('/awsclusters/') || aws.calls('CreateVpc').length === 0) return proceed();
    refusals++;
    throw new KubeError(500, 'etcdserver: request timed out');
  });
  onTestFinished(() => replica.stop());

  const { awsCluster } = await tenant.cluster({ spec: { network: { vpc: { availabilityZoneUsageLimit: 1 } } } });
  await eventually(() => Date.now() > aws.calls('CreateVpc')[0].time + 4000);
  await replica.manager.kill();
  const before = refusals;
  await eventually(() => refusals > before + 2);
  refusing = false;
  await tenant.condition(awsCluster, 'Ready', {
    message: expect.stringContaining('ec2:ModifyVpcAttribute was denied'),
  });
  denial.remove();
  await tenant.condition(awsCluster, 'Ready');
  expect(aws.calls('CreateVpc')).toHaveLength(1);
});
