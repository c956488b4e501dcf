import { generateKeyPairSync } from 'node:crypto';
import { allSettled, firstTags, laterTags, type FaultScenario, zones } from './scenarios.ts';
import type { Tenant } from './tenant.ts';

/** As Cluster API writes it. */
async function putSigningKey(tenant: Tenant): Promise<void> {
  const { publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  await tenant.create({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'test-sa', labels: { 'cluster.x-k8s.io/cluster-name': 'test' } },
    stringData: { 'tls.crt': publicKey.export({ type: 'spki', format: 'pem' }) },
  });
}

export const optionsScenario: FaultScenario = {
  name: 'a cluster with the optional parts',
  gates: ['EventBridgeInstanceState'],
  // Of two clusters with one name, only the first can have the queue.
  bystander: 'other',
  writes: / (elb|route53|cloudfront|iam|s3|sqs|events|ssm):|Instances|Hosts|EgressOnly|CidrBlock|secrets/,
  async create(tenant, spec) {
    const { HostedZone } = await tenant.aws.route53.createHostedZone({
      Name: 'example.com',
      CallerReference: 'test',
    });
    const parts = {
      network: { vpc: { ...zones(1).vpc, ipv6: {}, secondaryCidrBlocks: [{ ipv4CidrBlock: '10.1.0.0/16' }] } },
      controlPlaneDNS: { name: 'api.example.com', hostedZoneID: HostedZone.Id.split('/').at(-1) },
      controlPlaneLoadBalancer: { loadBalancerType: 'classic' },
      bastion: { enabled: true },
      serviceAccountIssuer: {},
      additionalTags: firstTags,
    };
    const { awsCluster } = await tenant.cluster({ spec: { ...spec, ...parts } });
    await putSigningKey(tenant);
    const cloudInit = { secureSecretsBackend: 'ssm-parameter-store' };
    await tenant.machine('control-plane', { controlPlane: true, spec: { cloudInit } });
    await tenant.machine('worker', { spec: { tenancy: 'host', hostAffinity: 'host', dynamicHostAllocation: {} } });
    await allSettled(tenant, 'AWSCluster', 'AWSMachine');
    for (const type of ['OIDCProviderReady', 'ServiceAccountKeysPublished', 'InstanceEventsReady'])
      await tenant.condition(awsCluster, type);
  },
  async edit(tenant) {
    const spec = { additionalTags: laterTags, bastion: { enabled: false } };
    await tenant.kube.patch(tenant.ref('AWSCluster', 'test'), { spec });
    await allSettled(tenant, 'AWSCluster', 'AWSMachine');
  },
};
