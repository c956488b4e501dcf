// The routes of docs/recovery.md, for an EKS cluster with a node group and a Fargate profile.
import { expect } from 'vitest';
import {
  adoptAnnotation,
  allReady,
  awsWrites,
  backUp,
  loseAll,
  manifestsOf,
  restore,
  withoutAnnotations,
} from './support/backups.ts';
import { readyNodePool, regionalInventory } from './support/eks-nodes.ts';
import { readyEks } from './support/eks.ts';
import { eventually, ref, type Scenario, useSandbox } from './support/index.ts';

const { test } = useSandbox({
  manager: { flags: ['--feature-gates=EKSFargate=true,EKSEnableIAM=true,EKSAllowAddRoles=true'] },
});

async function fleet(scenario: Scenario) {
  // IAM has no regions, so each scenario needs a role of its own.
  const eks = await readyEks(scenario, {
    spec: { roleName: scenario.namespace, accessConfig: { authenticationMode: 'api' } },
  });
  const awsLaunchTemplate = { instanceType: 't3.large' };
  await readyNodePool(scenario, eks, 'nodes', { spec: { awsLaunchTemplate } });
  const spec = { clusterName: 'test', selectors: [{ namespace: 'default' }] };
  const profile = {
    apiVersion: 'infrastructure.cluster.x-k8s.io/v1beta2',
    kind: 'AWSFargateProfile',
    metadata: { name: 'pods' },
    spec,
  };
  await scenario.condition(await scenario.create(profile), 'Ready');
  await scenario.quiet();
}

async function expectNothingLeft(scenario: Scenario) {
  await scenario.delete(scenario.ref('Cluster', 'test'));
  await scenario.aws.finishWaits();
  expect(
    (await regionalInventory(scenario)).filter(
      ({ kind, id }) => kind !== 'oidc-provider' || id.includes(scenario.region),
    ),
  ).toEqual([]);
  const isOwn = ({ tags }) => tags?.['capstan:owner-id']?.includes(`@${scenario.namespace}/`);
  expect((await scenario.sandbox.aws.inventory()).filter(isOwn)).toEqual([]);
}

const iamWrites = ({ sandbox, namespace }: Scenario) =>
  sandbox.aws.calls({ write: true, action: /Role/, when: ({ params }) => JSON.stringify(params).includes(namespace) })
    .length;

test.concurrent.for(['a backup without annotations', 'Git'])(
  'an EKS cluster comes back from %s with no write',
  async (source, { scenario }) => {
    const manifests = await manifestsOf(scenario, () => fleet(scenario));
    const backup = withoutAnnotations(await backUp(scenario));
    await loseAll(scenario);
    const before = iamWrites(scenario);
    const objects = await restore(scenario, source === 'Git' ? manifests : backup);
    if (source === 'Git') {
      await scenario.condition(objects[0], 'Ready', { reason: 'NeedsAdoption' });
      await scenario.kube.patch(objects[0], { metadata: { annotations: { [adoptAnnotation]: 'true' } } });
    }
    await allReady(scenario, objects);
    await scenario.quiet();
    expect(awsWrites(scenario)).toEqual([]);
    expect(iamWrites(scenario)).toBe(before);
    await expectNothingLeft(scenario);
  },
);

test.concurrent('an old backup revokes the access that was granted after it, and no other', async ({ scenario }) => {
  const eks = await readyEks(scenario, {
    spec: { roleName: scenario.namespace, accessConfig: { authenticationMode: 'api_and_config_map' } },
  });
  const [clusterName, backup] = [eks.name, await backUp(scenario)];
  const [granted, others] = ['granted', 'others'].map((name) => `arn:aws:iam::123456789012:role/${name}`);
  const trust = {
    Effect: 'Allow',
    Principal: { Service: 'pods.eks.amazonaws.com' },
    Action: ['sts:AssumeRole', 'sts:TagSession'],
  };
  await scenario.aws.iam.createRole({
    RoleName: 'granted',
    AssumeRolePolicyDocument: JSON.stringify({ Version: '2012-10-17', Statement: [trust] }),
  });
  await eks.edit({
    associateOIDCProvider: true,
    roleAdditionalPolicies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy'],
    accessEntries: [{ principalARN: granted }],
    iamAuthenticatorConfig: { mapRoles: [{ rolearn: granted, username: 'admin', groups: ['system:masters'] }] },
    podIdentityAssociations: [{ serviceAccountNamespace: 'default', serviceAccountName: 'app', roleARN: granted }],
    oidcIdentityProviderConfig: {
      identityProviderConfigName: 'sso',
      issuerUrl: 'https://sso.example.com',
      clientId: 'k8s',
    },
  });
  for (const type of ['Ready', 'EKSIdentityProviderConfigured', 'EKSPodIdentityConfigured']) await eks.settled(type);
  await scenario.aws.eks.createAccessEntry({
    clusterName,
    principalArn: others,
    tags: { 'kubernetes.io/cluster/test': 'owned' },
  });
  const workload = await eks.workload();
  const grants = async () => ({
    entries: (await scenario.aws.eks.listAccessEntries({ clusterName })).accessEntries
      .filter((arn) => [granted, others].includes(arn))
      .sort(),
    associations: (await scenario.aws.eks.listPodIdentityAssociations({ clusterName })).associations.length,
    providers: (await scenario.aws.eks.listIdentityProviderConfigs({ clusterName })).identityProviderConfigs.length,
    policies: (await scenario.aws.iam.listAttachedRolePolicies({ RoleName: scenario.namespace })).AttachedPolicies
      .length,
    isMapped: JSON.stringify((await workload.get(ref('ConfigMap', 'kube-system', 'aws-auth'))).data).includes(granted),
  });
  expect(await grants()).toEqual({
    entries: [granted, others],
    associations: 1,
    providers: 1,
    policies: 2,
    isMapped: true,
  });

  await loseAll(scenario);
  await allReady(scenario, await restore(scenario, backup));
  await eventually(async () =>
    expect(await grants()).toEqual({ entries: [others], associations: 0, providers: 0, policies: 1, isMapped: false }),
  );
  await expectNothingLeft(scenario);
});
