import { expect } from 'vitest';
import type { Aws } from '../../sandbox/gateway/aws.ts';
import type { CallFilter } from '../../sandbox/gateway/calls.ts';
import { infrastructureGroup } from '../../sandbox/objects.ts';
import { managerNamespace } from '../../sandbox/processes/manager.ts';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import { eventually, useSandbox } from '../envtest/support/index.ts';
import { launch, readyCluster } from '../envtest/support/machines.ts';
import { newAccount, Tenant } from './support/tenant.ts';

const { test } = useSandbox({
  manager: { flags: ['--watch-filter=main', '--awscluster-concurrency=2', '--aws-consistency-window=5s'] },
});

const small = { network: { vpc: { availabilityZoneUsageLimit: 1 } } };

/** A tenant of the first manager, and the spec of a cluster in an account of the tenant's own. */
async function tenantWithKeys(sandbox: Sandbox) {
  const account = newAccount();
  const name = `tenant-${account.slice(-3)}`;
  const tenant = await Tenant.open(sandbox, name, account, 'main');
  const stringData = { AccessKeyID: `TENANT${account}`, SecretAccessKey: 'secret' };
  const identity = {
    apiVersion: `${infrastructureGroup}/v1beta2`,
    kind: 'AWSClusterStaticIdentity',
    metadata: { name },
  };
  await sandbox.kube.create({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { namespace: managerNamespace, name },
    stringData,
  });
  await sandbox.kube.create({ ...identity, spec: { allowedNamespaces: {}, secretRef: name } });
  return { tenant, accessKey: stringData.AccessKeyID, spec: { ...small, identityRef: { kind: identity.kind, name } } };
}

test.for<[string, keyof Pick<Aws, 'hang' | 'throttle'>, CallFilter]>([
  ['hangs at sign-in', 'hang', { service: 'sts' }],
  ['hangs on reads', 'hang', { service: 'ec2' }],
  ['hangs on writes', 'hang', { write: true }],
  ['is throttled on writes', 'throttle', { write: true }],
])('an account that %s delays no other, and recovers', async ([, trouble, calls], { sandbox }) => {
  // More than the manager has workers for.
  const ill = await Promise.all([1, 2, 3].map(() => tenantWithKeys(sandbox)));
  const faults = ill.map(({ accessKey }) => sandbox.aws[trouble]({ ...calls, accessKey }));
  const stuck = await Promise.all(ill.map(({ tenant, spec }) => tenant.cluster({ spec })));
  await eventually(() => faults.filter(({ hits }) => hits > 0).length >= 2);

  const well = await tenantWithKeys(sandbox);
  const { awsCluster } = await well.tenant.cluster({ spec: well.spec });
  await eventually(() => sandbox.aws.calls({ accessKey: well.accessKey, action: 'CreateVpc' }).length > 0);
  // No call to the other accounts had to be given up to make room.
  for (const each of stuck) {
    expect(JSON.stringify((await sandbox.kube.get(each.awsCluster)).status ?? {})).not.toMatch(/Timeout|RequestLimit/);
  }
  await well.tenant.ready(awsCluster);

  for (const fault of faults) fault.remove();
  for (const [index, { tenant }] of ill.entries()) {
    await tenant.ready(stuck[index].awsCluster);
    expect((await tenant.aws.inventory()).filter(({ kind }) => kind === 'vpc')).toHaveLength(1);
  }
});

test('shards by namespace and by label lead side by side, each for its own objects', async ({ sandbox }) => {
  const shards = [
    { flag: '--namespace=east', tenant: await Tenant.open(sandbox, 'east', newAccount(), 'unused') },
    { flag: '--watch-filter=west', tenant: await Tenant.open(sandbox, 'west', newAccount()) },
  ];
  const nobodys = await Tenant.open(sandbox, 'nobodys', newAccount());
  const { awsCluster } = await nobodys.cluster({ spec: small });
  const lease = ['--leader-elect', '--leader-elect-renew-deadline=5m', '--leader-elect-lease-duration=10m'];
  await Promise.all(
    shards.map(async ({ flag, tenant }) => {
      // Each shard has an account of its own, so a cluster that both took on would show in both.
      await sandbox.startManager({ flags: [flag, ...lease], env: { AWS_ACCESS_KEY_ID: `SHARD${tenant.account}` } });
      await readyCluster(tenant);
      await launch(tenant, 'worker');
    }),
  );
  for (const { tenant } of shards) {
    const kinds = (await tenant.aws.inventory()).map(({ kind }) => kind);
    expect(kinds.filter((kind) => kind === 'vpc' || kind === 'instance').sort()).toEqual(['instance', 'vpc']);
  }
  for (const { tenant } of shards) {
    await tenant.delete(tenant.ref('Cluster', 'test'));
    expect(await tenant.aws.inventory()).toEqual([]);
  }
  expect((await sandbox.kube.get(awsCluster)).status).toBeUndefined();
  expect(nobodys.kubeWrites()).toEqual([]);
});

test('idle clusters of one account share their reads', async ({ sandbox }) => {
  const { tenant, accessKey, spec } = await tenantWithKeys(sandbox);
  const clusters = await Promise.all([...'abcdefgh'].map((name) => tenant.cluster({ name, spec })));
  for (const { awsCluster } of clusters) await tenant.condition(awsCluster, 'Ready');
  await sandbox.manager.stop();
  tenant.forget();
  await sandbox.manager.start({ flags: ['--watch-filter=main'] });
  await eventually(() => tenant.aws.calls({ accessKey, action: 'DescribeListeners' }).length >= clusters.length);
  await tenant.quiet();
  expect(tenant.aws.calls({ accessKey, write: true })).toEqual([]);
  for (const action of ['DescribeVpcs', 'DescribeSubnets', 'DescribeRouteTables', 'DescribeSecurityGroups'])
    expect(tenant.aws.calls({ accessKey, action }).length, action).toBeLessThanOrEqual(clusters.length / 2);
});
