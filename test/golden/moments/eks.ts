// Moments of EKS clusters.
import { expect } from 'vitest';
import { infrastructureGroup } from '../../../sandbox/objects.ts';
import type { Tree } from '../../../sandbox/tree.ts';
import { eventually } from '../../../sandbox/wait.ts';
import { createConfig, createNodePool } from '../../envtest/support/eks-nodes.ts';
import { createEks, type Eks } from '../../envtest/support/eks.ts';
import { nodeProfile } from '../../envtest/support/pools.ts';
import type { Recording } from '../support/recording.ts';
import { untilReady } from '../support/sequel.ts';
import type { Moment } from './moment.ts';

const version = 'v1.32.0';
const addon = { name: 'coredns', version: 'v1.11.1-eksbuild.1' };

function createControlPlane(site: Recording, spec: Tree = {}): Promise<Eks> {
  const network = { vpc: { availabilityZoneUsageLimit: 2, natGateways: { mode: 'Single' } } };
  const accessConfig = { authenticationMode: 'api' };
  return createEks(site, { spec: { identityRef: site.identityRef, version, network, accessConfig, ...spec } });
}

async function templatedGroup(site: Recording, eks: Eks, name: string) {
  const bootstrap = await createConfig(site, 'NodeadmConfig', name);
  return createNodePool(site, eks, name, {
    version,
    bootstrap,
    spec: { awsLaunchTemplate: { instanceType: 't3.large' } },
  });
}

function fargateProfile(site: Recording) {
  return site.create({
    ...{ apiVersion: `${infrastructureGroup}/v1beta2`, kind: 'AWSFargateProfile', metadata: { name: 'jobs' } },
    spec: { clusterName: 'test', selectors: [{ namespace: 'jobs' }] },
  });
}

const sent = (site: Recording, action: string) =>
  eventually(() => site.aws.calls({ action, outcome: 'ok' }).length > 0);

async function settledEks(site: Recording): Promise<void> {
  const iam = (name: string) => `arn:aws:iam::${site.account}:${name}`;
  const policyARN = 'arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy';
  const trust = { Effect: 'Allow', Principal: { Service: 'pods.eks.amazonaws.com' }, Action: 'sts:AssumeRole' };
  const AssumeRolePolicyDocument = JSON.stringify({ Version: '2012-10-17', Statement: [trust] });
  await site.aws.iam.createRole({ RoleName: 'uploader', AssumeRolePolicyDocument });
  await site.markForeign();
  const eks = await createControlPlane(site, {
    accessConfig: { authenticationMode: 'api_and_config_map' },
    accessEntries: [
      {
        principalARN: iam('role/viewers'),
        username: 'viewer',
        accessPolicies: [{ policyARN, accessScope: { type: 'cluster' } }],
      },
    ],
    iamAuthenticatorConfig: { mapUsers: [{ userarn: iam('user/alice'), username: 'alice', groups: ['ops'] }] },
    podIdentityAssociations: [
      { serviceAccountNamespace: 'apps', serviceAccountName: 'uploader', roleARN: iam('role/uploader') },
    ],
    oidcIdentityProviderConfig: {
      identityProviderConfigName: 'sso',
      issuerUrl: 'https://sso.localhost',
      clientId: 'kubernetes',
      tags: { use: 'login' },
    },
    roleAdditionalPolicies: ['arn:aws:iam::aws:policy/AmazonEKSVPCResourceController'],
    endpointAccess: { public: true, private: true },
    associateOIDCProvider: true,
    addons: [{ ...addon, configuration: 'replicaCount: 3\n' }],
    additionalTags: { team: 'red' },
    secondaryCidrBlock: '100.64.0.0/16',
    vpcCni: { customNetworking: true, env: [{ name: 'WARM_ENI_TARGET', value: '3' }] },
  });
  await templatedGroup(site, eks, 'templated');
  const lifecycleHooks = [{ name: 'audit', lifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING' }];
  await createNodePool(site, eks, 'plain', { version, spec: { labels: { tier: 'web' }, lifecycleHooks } });
  await createNodePool(site, eks, 'self-managed', {
    ...{ kind: 'AWSMachinePool', version, bootstrap: await createConfig(site, 'EKSConfig', 'self-managed') },
    spec: { minSize: 1, maxSize: 2, awsLaunchTemplate: { instanceType: 't3.large', iamInstanceProfile: nodeProfile } },
  });
  const bootstrap = await createConfig(site, 'NodeadmConfig', 'single');
  await site.machine('single', { owner: { spec: { version, bootstrap } } });
  await fargateProfile(site);
  await site.condition(eks.controlPlane, 'TrustPolicyPublished');
  await untilReady(site);
}

async function creatingEks(site: Recording): Promise<void> {
  site.hold('eksCreating');
  const stop = site.unanswered('CreateCluster');
  await templatedGroup(site, await createControlPlane(site, { addons: [addon] }), 'templated');
  await stop;
}

async function creatingEksNodes(site: Recording): Promise<void> {
  const eks = await createControlPlane(site);
  await untilReady(site);
  site.hold('eksNodesCreating', 'eksUpdating');
  await templatedGroup(site, eks, 'templated');
  await sent(site, 'CreateNodegroup');
  await Promise.all([
    ...['CreateNodegroup', 'CreateFargateProfile'].map((action) => site.unanswered(action)),
    createNodePool(site, eks, 'plain', { version }),
    fargateProfile(site),
    eks.edit({ addons: [addon] }),
    sent(site, 'CreateAddon'),
  ]);
}

async function rollingEks(site: Recording): Promise<void> {
  const eks = await createControlPlane(site);
  const groups = [await templatedGroup(site, eks, 'answered'), await templatedGroup(site, eks, 'unanswered')];
  const relabelled = await createNodePool(site, eks, 'relabelled', { version });
  await untilReady(site);
  site.hold('eksUpdating');
  const newType = { awsLaunchTemplate: { instanceType: 'm5.large' } };
  await Promise.all([groups[0].edit(newType), sent(site, 'UpdateNodegroupVersion')]);
  await Promise.all([site.unanswered('UpdateNodegroupVersion'), groups[1].edit(newType)]);
  await Promise.all([relabelled.edit({ labels: { tier: 'web' } }), sent(site, 'UpdateNodegroupConfig')]);
  const logging = { apiServer: true, audit: true, authenticator: false, controllerManager: false, scheduler: false };
  await Promise.all([eks.edit({ logging }), sent(site, 'UpdateClusterConfig')]);
}

async function deletingEksNodes(site: Recording): Promise<void> {
  const eks = await createControlPlane(site);
  await templatedGroup(site, eks, 'templated');
  const sharingRole = { version, spec: { roleName: 'shared' } };
  for (const name of ['first', 'last']) await createNodePool(site, eks, name, sharingRole);
  const profile = await fargateProfile(site);
  await untilReady(site);
  // The last by name goes from EKS first, and then waits to remove the role that the first still needs.
  const deletesFirst = site.unheard('DeleteNodegroup', ({ params }) => String(params.nodegroupName).endsWith('first'));
  await Promise.all([deletesFirst, site.kube.delete(site.ref('MachinePool', 'first'))]);
  await site.kube.delete(site.ref('MachinePool', 'last'));
  await site.condition(site.ref('AWSManagedMachinePool', 'last'), 'Ready', {
    message: expect.stringContaining('same IAM role'),
  });
  site.hold('eksNodesDeleting');
  await Promise.all([
    ...['DeleteNodegroup', 'DeleteFargateProfile'].map((action) => site.unanswered(action)),
    ...[profile, site.ref('Cluster', 'test')].map((object) => site.kube.delete(object)),
  ]);
}

async function deletingEks(site: Recording): Promise<void> {
  const { cluster } = await createControlPlane(site);
  await untilReady(site);
  site.hold('eksDeleting');
  await Promise.all([site.unanswered('DeleteCluster'), site.kube.delete(cluster)]);
}

export const eksMoments: Moment[] = [
  { name: 'settled-eks', account: '100000000010', region: 'ap-southeast-1', reach: settledEks, ownsEksWorkload: true },
  { name: 'creating-eks', account: '100000000011', region: 'ap-southeast-2', reach: creatingEks },
  { name: 'creating-eks-nodes', account: '100000000012', region: 'ap-northeast-2', reach: creatingEksNodes },
  { name: 'rolling-eks', account: '100000000013', region: 'ap-northeast-3', reach: rollingEks },
  { name: 'deleting-eks-nodes', account: '100000000014', region: 'sa-east-1', reach: deletingEksNodes },
  { name: 'deleting-eks', account: '100000000015', region: 'af-south-1', reach: deletingEks },
];
