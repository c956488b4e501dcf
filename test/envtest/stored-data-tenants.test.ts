// Two namespaces with one identity, of which one names, or pretends to own, what the other has stored.
import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import {
  deletionPolicyAnnotation,
  journalAnnotation,
  ownerIdAnnotation,
  shareBucketAnnotation,
} from '../../api/annotations.ts';
import { parseJournal } from '../../api/journal.ts';
import { sha256 } from '../../cloud/digests.ts';
import { matcher } from '../../sandbox/gateway/wildcards.ts';
import { text } from '../../sandbox/tree.ts';
import { capaFinalizer, capaTags, neighbour, tagList, zones } from './support/balancers.ts';
import { capaImage, eventually, imageId, useSandbox } from './support/index.ts';
import { bootstrapSecret, launch, readyCluster, storedData, tagsOf, userDataOf } from './support/machines.ts';

const { test } = useSandbox({ manager: { flags: ['--feature-gates=BootstrapFormatIgnition=true'] } });

const root = 'aws.cluster.x-k8s.io/';
const refused = { reason: 'OwnedByAnotherCluster' };
const rolesOf = (team) => ({ controlPlaneIAMInstanceProfile: `${team}-cp`, nodesIAMInstanceProfiles: [team] });

function bucketOf({ aws: { s3 }, namespace, region }) {
  const Bucket = `${namespace}-boot`;
  const keys = async () => ((await s3.listObjectsV2({ Bucket })).Contents ?? []).map(({ Key }) => Key);
  return {
    name: Bucket,
    keys,
    create: () => s3.createBucket({ Bucket, CreateBucketConfiguration: { LocationConstraint: region } }),
    tag: (tags) => s3.putBucketTagging({ Bucket, Tagging: { TagSet: tagList(tags) } }),
    tags: async () => tagsOf({ Tags: (await s3.getBucketTagging({ Bucket })).TagSet }),
    put: (Key, Metadata = {}) => s3.putObject({ Bucket, Key, Body: 'data', Metadata }),
    read: async (Key) => (await s3.getObject({ Bucket, Key })).Body.transformToString(),
    async grantWidely(role) {
      const { Statement } = JSON.parse((await s3.getBucketPolicy({ Bucket })).Policy);
      const Principal = { AWS: `arn:aws:iam::123456789012:role/${role}` };
      const Resource = `arn:aws:s3:::${Bucket}/node/*`;
      Statement.push({ Sid: role, Effect: 'Allow', Principal, Action: 's3:GetObject', Resource });
      await s3.putBucketPolicy({ Bucket, Policy: JSON.stringify({ Version: '2012-10-17', Statement }) });
    },
    /** The keys in the bucket that its policy lets the role read. */
    async readableBy(role) {
      const { Statement } = JSON.parse((await s3.getBucketPolicy({ Bucket })).Policy);
      const granted = Statement.filter(({ Principal }) => `${Principal.AWS}`.endsWith(`:role/${role}`));
      const isGranted = matcher(granted.flatMap(({ Resource }) => Resource));
      return (await keys()).filter((key) => isGranted(`arn:aws:s3:::${Bucket}/${key}`));
    },
  };
}

async function ignitionWorker(scenario, data, options = {}) {
  return launch(scenario, 'worker', { owner: await bootstrapSecret(scenario, 'data', data, 'ignition'), ...options });
}

/** Annotations in which these entries pass for the object's own. */
function forged(entries) {
  const journal = JSON.stringify({ version: 2, revision: 1, entries });
  return { [ownerIdAnnotation]: randomUUID(), [journalAnnotation]: journal };
}

test.concurrent(
  "a bucket is shared only with its owner's consent, and each keeps to its keys",
  async ({ scenario }) => {
    const [bucket, other] = [bucketOf(scenario), await neighbour(scenario)];
    const owner = await readyCluster(scenario, { s3Bucket: { name: bucket.name, ...rolesOf('a') } });
    await ignitionWorker(scenario, 'of a');
    await bucket.put('node/older', { cluster: `${scenario.namespace}/test` });
    const [ofA, ofB] = [scenario, other].map(({ namespace }) => `node/worker_${namespace}_test`);

    const s3Bucket = { name: bucket.name, ...rolesOf('b'), additionalIAMRoles: [{ name: 'b-all', prefix: '*' }] };
    const tags = await bucket.tags();
    const guest = await other.cluster({ spec: { network: zones(), s3Bucket } });
    const { message } = await other.condition(guest.awsCluster, 'S3BucketCreated', refused);
    expect(message).not.toContain(owner.metadata.annotations[ownerIdAnnotation]);
    expect([await bucket.tags(), await bucket.readableBy('b')]).toEqual([tags, []]);

    const share = (value) =>
      scenario.kube.patch(owner, { metadata: { annotations: { [shareBucketAnnotation]: value } } });
    await share('*');
    await scenario.condition(owner, 'S3BucketCreated', { message: expect.stringContaining('names of namespaces') });
    await share(other.namespace);
    await other.ready(guest.cluster);
    const { machine } = await ignitionWorker(other, 'of b');
    expect([await bucket.read(ofA), await bucket.read(ofB)]).toEqual(['of a', 'of b']);
    await eventually(async () =>
      expect(await Promise.all(['a', 'b', 'b-all'].map(bucket.readableBy))).toEqual([
        ['node/older', ofA],
        [ofB],
        [ofB],
      ]),
    );

    await other.delete(machine);
    await other.delete(guest.cluster);
    expect(await bucket.keys()).toEqual(['node/older', ofA]);
  },
);

test.concurrent('a guest from format 1 stays, and loses its grant of every key', async ({ scenario }) => {
  const [bucket, other] = [bucketOf(scenario), await neighbour(scenario)];
  await readyCluster(scenario, { s3Bucket: { name: bucket.name, ...rolesOf('a') } });
  const guest = await readyCluster(other);
  const guestTag = `capstan:used-by/${guest.metadata.annotations[ownerIdAnnotation]}`;
  await bucket.tag({ ...(await bucket.tags()), [guestTag]: 'test' });
  await bucket.grantWidely('b');
  await bucket.put('node/of-a', { cluster: `${scenario.namespace}/test` });
  await bucket.put('node/of-b', { cluster: `${other.namespace}/test` });

  await other.kube.patch(guest, { spec: { s3Bucket: { name: bucket.name, ...rolesOf('b') } } });
  await eventually(async () =>
    expect(await Promise.all(['a', 'b'].map(bucket.readableBy))).toEqual([['node/of-a'], ['node/of-b']]),
  );
  expect((await bucket.tags())[guestTag]).toBe(`test@${other.namespace}/AWSCluster/test`);
});

test.concurrent("a forged journal does not make a user's bucket the cluster's", async ({ scenario }) => {
  const [bucket, other] = [bucketOf(scenario), await neighbour(scenario)];
  await bucket.create();
  await readyCluster(scenario, { s3Bucket: { name: bucket.name, presignedURLDuration: '1h' } });
  await ignitionWorker(scenario, 'of a');
  const keys = await bucket.keys();

  const annotations = forged({ [`create/bucket/${bucket.name}:bucket`]: new Date(0).toISOString() });
  const spec = { network: zones(), s3Bucket: { name: bucket.name, ...rolesOf('b') } };
  const { cluster } = await other.cluster({ metadata: { annotations }, spec });
  await other.ready(cluster);
  expect(await bucket.readableBy('b')).toEqual([]);
  await other.delete(cluster);
  expect([keys.length, await bucket.keys(), scenario.aws.calls('PutBucketTagging')]).toEqual([1, keys, []]);
});

test.concurrent("CAPA's finalizer does not give a namesake another namespace's bucket", async ({ scenario }) => {
  const bucket = bucketOf(scenario);
  await bucket.create();
  await bucket.tag(capaTags('test', 'node'));
  const Tags = tagList({ ...capaTags('test', 'node'), MachineName: 'elsewhere/worker' });
  await scenario.aws.ec2.runInstances({
    ...{ ImageId: imageId(capaImage('v1.33.0')), MinCount: 1, MaxCount: 1 },
    TagSpecifications: [{ ResourceType: 'instance', Tags }],
  });
  const spec = { network: zones(), s3Bucket: { name: bucket.name, ...rolesOf('b') } };
  const { awsCluster } = await scenario.cluster({ metadata: { finalizers: [capaFinalizer] }, spec });
  await scenario.condition(awsCluster, 'S3BucketCreated', refused);
  expect(await bucket.tags()).toEqual(capaTags('test', 'node'));
});

test.concurrent('a machine stores nothing in a bucket that its cluster was refused', async ({ scenario }) => {
  const [bucket, other] = [bucketOf(scenario), await neighbour(scenario)];
  const s3Bucket = { name: bucket.name, presignedURLDuration: '1h' };
  const [, intruder] = await Promise.all([readyCluster(scenario, { s3Bucket }), readyCluster(other)]);
  await other.kube.patch(intruder, {
    metadata: { annotations: { 'cluster.x-k8s.io/paused': '' } },
    spec: { s3Bucket },
  });
  const { awsMachine } = await other.machine('worker', {
    owner: await bootstrapSecret(other, 'data', '{}', 'ignition'),
  });
  await other.condition(awsMachine, 'InstanceReady', { message: expect.stringContaining('another namespace') });
  expect(await bucket.keys()).toEqual([]);
});

test.concurrent.for(['named', 'older'])(
  'a forged journal entry with the %s key of another machine is not overwritten, presigned or deleted',
  async (form, { scenario }) => {
    const bucket = bucketOf(scenario);
    await bucket.create();
    await readyCluster(scenario, { s3Bucket: { name: bucket.name, presignedURLDuration: '1h' } });
    const key = form === 'named' ? 'node/worker_elsewhere_test' : 'node/worker';
    await bucket.put(key, { cluster: 'elsewhere/test' });

    // With the digest of the real data, the entry does not count as outdated.
    const annotations = forged({});
    const digest = sha256(annotations[ownerIdAnnotation], 'mine').slice(0, 12);
    const data = JSON.stringify({ bucket: { name: bucket.name }, key, digest });
    const metadata = { annotations: { ...annotations, [journalAnnotation]: forged({ data })[journalAnnotation] } };
    const { instance, machine } = await ignitionWorker(scenario, 'mine', { metadata });
    const url = text(JSON.parse(String(await userDataOf(scenario, instance))), 'ignition.config.append.source');
    expect(await (await fetch(url)).text()).toBe('mine');
    await scenario.delete(machine);
    expect([await bucket.keys(), await bucket.read(key)]).toEqual([[key], 'data']);
  },
);

test.concurrent("a secretPrefix deletes only the namespace's own secrets", async ({ scenario }) => {
  const { aws, namespace } = scenario;
  await readyCluster(scenario);
  const format1 = (place) => ({ 'capstan:owner-id': randomUUID(), MachineName: `${place}/worker` });
  const secrets = {
    marked: [`${root}elsewhere/${randomUUID()}`, {}],
    outside: ['database', format1(namespace)],
    'format-1': [root + randomUUID(), format1('elsewhere')],
    capa: [root + randomUUID(), { Name: 'another' }],
    own: [root + randomUUID(), format1(namespace)],
  };
  for (const [prefix, tags] of Object.values(secrets)) {
    const Tags = tagList({ ...capaTags('test', 'node'), ...tags });
    await aws.secretsManager.createSecret({ Name: `${prefix}-0`, SecretString: 'data', Tags });
  }
  await Promise.all(
    Object.entries(secrets).map(async ([name, [secretPrefix]]) => {
      const { machine } = await launch(scenario, name, { spec: { cloudInit: { secretPrefix, secretCount: 1 } } });
      await scenario.delete(machine);
    }),
  );
  const { own, ...others } = secrets;
  expect(new Set(await storedData(scenario))).toEqual(new Set(Object.values(others).map(([prefix]) => `${prefix}-0`)));
});

test.concurrent.for([
  ['secrets', { cloudInit: { secureSecretsBackend: 'secrets-manager' } }],
  ['parameters', { cloudInit: { secureSecretsBackend: 'ssm-parameter-store' } }],
  ['object', { ignition: { version: '3.4' } }],
])('a machine that was lost and applied again deletes its leftover %s', async ([, spec], { scenario }) => {
  const { aws, kube } = scenario;
  const bucket = bucketOf(scenario);
  await readyCluster(scenario, { s3Bucket: { name: bucket.name, ...rolesOf('a') } });
  const stored = async () => [...(await storedData(scenario)), ...(await bucket.keys())];
  const intact = await launch(scenario, 'intact', { spec });
  await scenario.delete(intact.machine);
  expect(aws.calls({ action: 'GetResources', when: ({ params }) => /ssm/.test(JSON.stringify(params)) })).toEqual([]);

  const { awsMachine, machine, instance } = await launch(scenario, 'worker', { spec });
  expect(parseJournal(awsMachine.metadata.annotations[journalAnnotation]).entries).toHaveProperty('data');
  await kube.patch(awsMachine, { metadata: { annotations: { [deletionPolicyAnnotation]: 'retain' } } });
  await scenario.delete(machine);
  expect(await stored()).toHaveLength(1);

  const again = await launch(scenario, 'worker', { spec });
  expect(again.instance.InstanceId).toBe(instance.InstanceId);
  await scenario.sandbox.core.join(again.machine);
  await eventually(async () => expect(await stored()).toEqual([]));
});
