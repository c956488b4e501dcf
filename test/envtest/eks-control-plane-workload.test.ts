import { beforeAll, describe, expect } from 'vitest';
import { parse, stringify } from 'yaml';
import { Account, Caller } from '../../cloud/account/caller.ts';
import { clusterToken } from '../../cloud/eks/token.ts';
import { Kube, ref } from '../../sandbox/kube/client.ts';
import { createEks, readyEks, secretData, whoAmI } from './support/eks.ts';
import { eventually, untilFinished, useSandbox } from './support/index.ts';

const { test, sandbox } = useSandbox();
// Each test uses other objects in the workload cluster, so one API server does for all.
beforeAll(async () => void (await sandbox().eks.share()));

const renewAt = 'capstan.cluster.x-k8s.io/renew-at';
const iamArn = (name) => `arn:aws:iam::123456789012:${name}`;
const system = (kind, name) => ref(kind, 'kube-system', name);

/** Who the EKS cluster takes the IAM user of this name for. */
async function signIn(eks, user, { name = eks.name, region = 'us-east-1' } = {}) {
  const provider = async () => ({ accessKeyId: user, secretAccessKey: 'sandbox' });
  const caller = new Caller(new Account(), region, { key: user, provider }, { endpoints: [] });
  const { endpoint, certificateAuthority } = await eks.describe();
  return whoAmI(new Kube(endpoint, atob(certificateAuthority.data), (await clusterToken({ caller }, name)).value));
}

function clientOf(kubeconfig) {
  const { clusters, users } = parse(kubeconfig);
  const { server, 'certificate-authority-data': authority } = clusters[0].cluster;
  return new Kube(server, atob(authority), users[0].user.token);
}

describe.concurrent('an EKS control plane', () => {
  test('is built beside its NAT gateways, lets Cluster API in, and leaves nothing behind', async ({ scenario }) => {
    const { aws } = scenario;
    aws.configure({ natPending: untilFinished });
    const eks = await createEks(scenario);
    const waiting = await scenario.until(eks.controlPlane, ({ status }) => !!status?.version);
    expect(waiting.status.ready).toBe(false);
    aws.configure({ natPending: 0 });
    await aws.finishWaits();

    const { spec, status } = await eks.settled();
    const cluster = await eks.describe();
    const group = { id: cluster.resourcesVpcConfig.clusterSecurityGroupId };
    expect(spec).toMatchObject({
      controlPlaneEndpoint: { host: cluster.endpoint, port: 443 },
      roleName: 'eks-controlplane.cluster-api-provider-aws.sigs.k8s.io',
      partition: 'aws',
    });
    expect(status).toMatchObject({
      ready: true,
      initialized: true,
      initialization: { controlPlaneInitialized: true },
      version: '1.33',
      serviceCIDR: '172.20.0.0/16',
      certificateAuthorityData: cluster.certificateAuthority.data,
      networkStatus: { securityGroups: { cluster: group, node: group } },
    });
    expect(cluster.resourcesVpcConfig.subnetIds).toHaveLength(4);
    expect(cluster.resourcesVpcConfig.securityGroupIds).toEqual([
      status.networkStatus.securityGroups['node-eks-additional'].id,
    ]);
    await scenario.until(eks.cluster, (owner) => {
      expect(owner.spec.controlPlaneEndpoint).toEqual(spec.controlPlaneEndpoint);
      expect(owner.status.failureDomains).toEqual(
        ['a', 'b'].map((zone) => ({ name: scenario.region + zone, controlPlane: true })),
      );
    });
    const { value } = await secretData(scenario, 'test-kubeconfig');
    expect(await whoAmI(clientOf(value))).toMatchObject({ username: 'kubernetes-admin' });
    // Features that the spec does not use cost no call.
    const used = Object.keys(aws.counts()).filter((action) => /^(eks|iam):/.test(action));
    expect(used.sort()).toEqual(['eks:CreateCluster', 'eks:DescribeCluster', 'iam:GetRole']);

    await scenario.delete(eks.cluster);
    expect(await aws.inventory()).toEqual([]);
  });

  test('can itself be the infrastructure of its Cluster', async ({ scenario }) => {
    const infrastructureRef = { apiGroup: 'controlplane.cluster.x-k8s.io', kind: 'AWSManagedControlPlane' };
    const eks = await createEks(scenario, { owner: { spec: { infrastructureRef } } });
    await scenario.ready(eks.cluster);
    await scenario.delete(eks.cluster);
    expect(await scenario.aws.inventory()).toEqual([]);
  });

  test('says so if its role is missing or a gate is off', async ({ scenario }) => {
    const eks = await createEks(scenario, { spec: { roleName: 'absent', associateOIDCProvider: true } });
    const message = expect.stringContaining('IAM role absent does not exist');
    await scenario.condition(eks.controlPlane, 'IAMControlPlaneRolesReady', { status: 'False', message });
    await eks.edit({ roleName: null });
    await scenario.ready(eks.controlPlane);
    await scenario.condition(eks.controlPlane, 'OIDCProviderReady', {
      message: expect.stringContaining('EKSEnableIAM'),
    });
    await eks.edit({ associateOIDCProvider: false });
    expect(JSON.stringify((await eks.settled()).status)).not.toContain('EKSEnableIAM');
  });
});

describe.concurrent('the kubeconfig', () => {
  test('for Cluster API is renewed while everything else fails, but not during a pause', async ({ scenario }) => {
    const { kube, aws } = scenario;
    const eks = await readyEks(scenario);
    const secret = scenario.ref('Secret', 'test-kubeconfig');
    const before = await secretData(scenario, 'test-kubeconfig');
    const { type, metadata } = await kube.get(secret);
    expect(type).toBe('cluster.x-k8s.io/secret');
    expect(metadata.ownerReferences).toMatchObject([{ uid: eks.controlPlane.metadata.uid, controller: true }]);
    expect(Date.parse(metadata.annotations[renewAt]) - Date.now()).toBeLessThanOrEqual(5 * 60_000);
    expect(parse(before.relative).users).toEqual([
      { name: `${eks.name}-capi-admin`, user: { tokenFile: './token-file' } },
    ]);

    aws.deny({});
    await eks.edit({ additionalTags: { team: 'blue' } });
    await scenario.condition(eks.controlPlane, 'Ready', { status: 'False' });
    await kube.patch(eks.cluster, { spec: { paused: true } });
    await scenario.condition(eks.controlPlane, 'Paused');
    await kube.patch(secret, { metadata: { annotations: { [renewAt]: null } } });
    await scenario.quiet();
    expect(await secretData(scenario, 'test-kubeconfig')).toEqual(before);

    await kube.patch(secret, { metadata: { annotations: { [renewAt]: new Date(Date.now() + 1500).toISOString() } } });
    await kube.patch(eks.cluster, { spec: { paused: false } });
    await scenario.until(secret, ({ data }) => atob(data['token-file']) !== before['token-file']);
    const after = await secretData(scenario, 'test-kubeconfig');
    expect(parse(after.value).users[0].user.token).toBe(after['token-file']);
    expect(await whoAmI(clientOf(after.value))).toMatchObject({ username: 'kubernetes-admin' });
    expect((await kube.get(eks.controlPlane)).status.ready).toBe(true);
    expect(scenario.sandbox.manager.log).not.toContain('k8s-aws-v1');
  });

  test('is signed by the assumed role of the cluster identity', async ({ scenario }) => {
    const identityRef = { kind: 'AWSClusterRoleIdentity', name: 'short-lived' };
    await scenario.kube.create({
      apiVersion: 'infrastructure.cluster.x-k8s.io/v1beta2',
      kind: identityRef.kind,
      metadata: { name: identityRef.name },
      spec: {
        roleARN: iamArn('role/provisioner'),
        allowedNamespaces: {},
        sourceIdentityRef: { kind: 'AWSClusterControllerIdentity', name: 'default' },
      },
    });
    await readyEks(scenario, { spec: { identityRef } });
    const { value, 'token-file': token } = await secretData(scenario, 'test-kubeconfig');
    expect(Buffer.from(token.split('.')[1], 'base64url').toString()).toContain('X-Amz-Security-Token');
    expect(await whoAmI(clientOf(value))).toMatchObject({ username: 'kubernetes-admin' });
  });

  test('for users follows tokenMethod, and a deleted one comes back', async ({ scenario }) => {
    const eks = await readyEks(scenario);
    const exec = async () => parse((await secretData(scenario, 'test-user-kubeconfig')).value).users[0].user.exec;
    expect(await eventually(exec)).toMatchObject({ command: 'aws-iam-authenticator', args: ['token', '-i', eks.name] });
    await eks.edit({ tokenMethod: 'aws-cli' });
    await eks.settled();
    expect(await exec()).toMatchObject({
      command: 'aws',
      args: ['eks', 'get-token', '--cluster-name', eks.name],
      env: [{ name: 'AWS_DEFAULT_REGION', value: scenario.region }],
    });
    for (const name of ['test-kubeconfig', 'test-user-kubeconfig']) {
      await scenario.kube.delete(scenario.ref('Secret', name));
      await eventually(() => secretData(scenario, name));
    }
  });

  test("of someone else's is not overwritten", async ({ scenario }) => {
    const theirs = await scenario.create({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'test-kubeconfig' },
      data: { value: btoa('theirs') },
    });
    const eks = await createEks(scenario);
    await scenario.condition(eks.controlPlane, 'KubeconfigReady', { message: expect.stringContaining('delete it') });
    expect(await scenario.kube.get(theirs)).toEqual(theirs);
    await scenario.kube.delete(theirs);
    await scenario.ready(eks.controlPlane);
  });
});

describe.concurrent('inside the cluster', () => {
  test("a mapping that is removed loses access, others' stay, and a failing add-on is no obstacle", async ({
    scenario,
  }) => {
    const { aws } = scenario;
    const workload = (await scenario.sandbox.eks.share()).kube;
    const theirs = `# Added by hand\n${stringify([{ userarn: iamArn('user/carol'), username: 'carol', groups: ['ops'] }])}`;
    const awsAuth = await workload.create({
      apiVersion: 'v1',
      ...system('ConfigMap', 'aws-auth'),
      data: { mapUsers: theirs },
    });
    const admin = (name) => ({ userarn: iamArn(`user/${name}`), username: name, groups: ['system:masters'] });
    const mapRoles = [{ rolearn: iamArn('role/deployer'), username: 'ci: {{SessionName}}', groups: ['no'] }];
    aws.configure({
      eksAddonIssues: { adot: { code: 'K8sResourceNotFound', message: 'cert-manager is not installed' } },
    });
    const addons = [{ name: 'adot', version: 'v0.1.0-eksbuild.1' }];
    const eks = await readyEks(scenario, {
      spec: { addons, iamAuthenticatorConfig: { mapRoles, mapUsers: [admin('alice'), admin('bob')] } },
    });
    await scenario.condition(eks.controlPlane, 'EKSAddonsConfigured', {
      message: expect.stringContaining('cert-manager'),
    });
    await eks.settled('IAMAuthenticatorConfigured');
    expect(await signIn(eks, 'bob')).toMatchObject({ username: 'bob' });
    expect(await signIn(eks, 'bob', { name: 'another-cluster' })).toBeUndefined();

    await eks.edit({ iamAuthenticatorConfig: { mapUsers: [admin('alice')] } });
    await eks.settled('IAMAuthenticatorConfigured');
    expect(await signIn(eks, 'bob')).toBeUndefined();
    expect(await signIn(eks, 'alice')).toMatchObject({ username: 'alice' });
    expect((await workload.get(awsAuth)).data.mapUsers).toContain(theirs);

    await aws.iam.createInstanceProfile({ InstanceProfileName: 'workers' });
    await aws.iam.createRole({ RoleName: 'worker-role', Path: '/teams/', AssumeRolePolicyDocument: '{}' });
    await aws.iam.addRoleToInstanceProfile({ InstanceProfileName: 'workers', RoleName: 'worker-role' });
    await scenario.machine('worker', { spec: { iamInstanceProfile: 'workers' } });
    const node = {
      rolearn: iamArn('role/worker-role'),
      username: 'system:node:{{EC2PrivateDNSName}}',
      groups: ['system:bootstrappers', 'system:nodes'],
    };
    await eventually(async () =>
      expect(parse((await workload.get(awsAuth)).data.mapRoles, { version: '1.1' })).toEqual([...mapRoles, node]),
    );
  });

  test('access entries decide who gets in, the manager too', async ({ scenario }) => {
    const accessConfig = { authenticationMode: 'api', bootstrapClusterCreatorAdminPermissions: false };
    const accessEntries = [{ principalARN: iamArn('user/dana'), username: 'dana', kubernetesGroups: ['viewers'] }];
    const eks = await readyEks(scenario, { spec: { accessConfig, accessEntries } });
    await eks.settled();
    expect(await signIn(eks, 'dana')).toMatchObject({ username: 'dana', groups: expect.arrayContaining(['viewers']) });
    await eks.edit({ accessEntries: null, kubeProxy: { disable: true } });
    await scenario.condition(eks.controlPlane, 'KubeProxyRemoved', {
      message: expect.stringContaining('administrator'),
    });
    expect(await signIn(eks, 'dana')).toBeUndefined();
  });

  test('the VPC CNI is configured, put back and removed', async ({ scenario }) => {
    const env = [
      { name: 'WARM_ENI_TARGET', value: '0' },
      { name: 'EMPTY', value: '' },
      { name: 'NODE', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } },
      { name: 'CPUS', valueFrom: { resourceFieldRef: { resource: 'limits.cpu' } } },
      { name: 'KEY', valueFrom: { secretKeyRef: { name: 'cni', key: 'key', optional: true } } },
    ];
    const workload = (await scenario.sandbox.eks.share()).kube;
    const variables = async () =>
      (await workload.get(system('DaemonSet', 'aws-node'))).spec.template.spec.containers[0].env;
    const stock = await variables();
    const vpcCni = { env, customNetworking: true, prefixDelegation: true };
    const eks = await readyEks(scenario, { spec: { secondaryCidrBlock: '100.64.0.0/16', vpcCni } });
    const { status } = await eks.settled();
    expect(await variables()).toMatchObject([
      { name: 'AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG', value: 'true' },
      { name: 'ENABLE_PREFIX_DELEGATION', value: 'true' },
      env[0],
      { name: 'ENI_CONFIG_LABEL_DEF', value: 'topology.kubernetes.io/zone' },
      { name: 'EMPTY' },
      ...env.slice(2),
    ]);
    const forPods = status.networkStatus.subnets.filter(({ cidrBlock }) => cidrBlock.startsWith('100.64.'));
    expect(forPods).toHaveLength(2);
    expect((await workload.list('ENIConfig')).map(({ metadata, spec }) => [metadata.name, spec])).toEqual(
      forPods.map(({ availabilityZone, resourceID }) => [
        availabilityZone,
        { subnet: resourceID, securityGroups: [status.networkStatus.securityGroups.node.id] },
      ]),
    );
    expect((await eks.describe()).resourcesVpcConfig.subnetIds).not.toContain(forPods[0].resourceID);

    await eks.edit({ vpcCni: null });
    await eks.settled();
    expect(await variables()).toEqual(stock);

    const labels = { 'aws.cluster.x-k8s.io/prevent-deletion': 'true' };
    const kept = await workload.patch(ref('ClusterRole', undefined, 'aws-node'), { metadata: { labels } });
    await eks.edit({ vpcCni: { disable: true }, kubeProxy: { disable: true } });
    await eks.settled();
    expect(await workload.list('DaemonSet', 'kube-system')).toEqual([]);
    expect(await workload.find(system('ServiceAccount', 'aws-node'))).toBeUndefined();
    expect(await workload.find(ref('ClusterRoleBinding', undefined, 'aws-node'))).toBeUndefined();
    expect(await workload.find(kept)).toEqual(kept);
  });
});
