import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { pipeline } from 'node:stream';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { KubeClient, isConflict, isNotFound } from '../../runtime/client.ts';
import { done } from '../../runtime/controller.ts';
import { leases } from '../../runtime/election.ts';
import { EventRecorder, events } from '../../runtime/events.ts';
import { loadKubeconfig } from '../../runtime/kubeconfig.ts';
import { createLogger } from '../../runtime/log.ts';
import { Manager } from '../../runtime/manager.ts';
import { configMaps, keyOf, namespaces, secrets } from '../../runtime/objects.ts';
import { aborted, sleep } from '../../runtime/time.ts';
import { installCrds } from '../../sandbox/kube/install.ts';
import { ApiServer } from '../../sandbox/processes/api-server.ts';
import { scratchDirectory } from '../../sandbox/processes/child.ts';
import { startEtcd } from '../../sandbox/processes/etcd.ts';

const poll = { timeout: 120_000 };
let scratch, etcd, server, client;

beforeAll(async () => {
  scratch = scratchDirectory();
  etcd = await startEtcd(scratch.path);
  server = await ApiServer.create({ directory: path.join(scratch.path, 'api'), etcdUrl: etcd.url });
  await server.start();
  client = new KubeClient(loadKubeconfig(server.kubeconfig));
});

afterAll(async () => {
  client?.close();
  await server?.stop();
  await etcd?.child.kill();
  await scratch?.remove();
});

async function newNamespace(name) {
  await client.create(namespaces, { metadata: { name } });
  return name;
}

/** A manager that `prepare` sets up, running until the test ends. */
function run(options, prepare = () => ({})) {
  const logged = [];
  const log = createLogger({ verbosity: 2, format: 'json', write: (line) => logged.push(JSON.parse(line).msg) });
  const manager = new Manager({ kubeconfig: loadKubeconfig(server.kubeconfig), log, ...options });
  const state = { manager, logged, leading: false, ...prepare(manager) };
  manager.whileLeading(async (signal) => {
    state.leading = true;
    await aborted(signal);
    state.leading = false;
  });
  const stopper = new AbortController();
  const ended = manager.run(stopper.signal).then(
    () => 'stopped',
    (error) => error.message,
  );
  const stop = () => (stopper.abort(), ended);
  onTestFinished(stop);
  return Object.assign(state, { ended, stop });
}

const names = (objects) => objects.map((object) => object.metadata.name).sort();

describe('the client', () => {
  test('creates, patches and deletes, and names conflicts', async () => {
    const ref = { namespace: await newNamespace('client'), name: 'a' };
    expect(await client.get(configMaps, ref)).toBeUndefined();
    await expect(client.patch(configMaps, ref, {})).rejects.toSatisfy(isNotFound);
    const created = await client.create(configMaps, { metadata: ref, data: { a: 'ü', b: '2' } });
    expect(created.metadata.managedFields[0].manager).toBe('capstan');
    await expect(client.create(configMaps, { metadata: ref })).rejects.toSatisfy(isConflict);

    const guarded = { metadata: { resourceVersion: created.metadata.resourceVersion }, data: { b: null } };
    expect((await client.patch(configMaps, ref, guarded)).data).toEqual({ a: 'ü' });
    await expect(client.patch(configMaps, ref, guarded)).rejects.toSatisfy(isConflict);

    await expect(client.delete(configMaps, { ...ref, uid: 'another' })).rejects.toSatisfy(isConflict);
    expect([await client.delete(configMaps, created.metadata), await client.delete(configMaps, ref)]).toEqual([
      true,
      false,
    ]);
  });

  test('tunnels through a proxy on one connection, still trusting only its own CA', async () => {
    let tunnels = 0;
    const proxy = http.createServer().on('connect', (_request, socket) => {
      tunnels++;
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(socket, net.connect(new URL(server.url).port, '127.0.0.1'), socket, () => {});
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    const proxied = (changes) => {
      const config = loadKubeconfig(server.kubeconfig);
      Object.assign(config.getCurrentCluster(), { proxyUrl: `http://127.0.0.1:${proxy.address().port}` }, changes);
      return new KubeClient(config);
    };
    const [trusting, doubting] = [proxied(), proxied({ caData: undefined })];
    onTestFinished(() => [trusting, doubting, proxy].forEach((part) => part.close()));
    for (const name of ['default', 'kube-system']) expect(await trusting.get(namespaces, { name })).toBeDefined();
    expect(tunnels).toBe(1);
    await expect(doubting.get(namespaces, { name: 'default' })).rejects.toThrow('self-signed certificate');
  });

  test('lists past the end of a page, and by selector', async () => {
    const namespace = await newNamespace('paging');
    const create = (_, i) =>
      client.create(configMaps, { metadata: { namespace, name: `m${i}`, labels: { n: `${i}` } } });
    await Promise.all(Array.from({ length: 510 }, create));
    const all = await client.list(configMaps, { namespace });
    expect(new Set(names(all)).size).toBe(510);
    expect(all[0]).toMatchObject({ apiVersion: 'v1', kind: 'ConfigMap' });
    expect(names(await client.list(configMaps, { namespace, labelSelector: 'n in (1, 2)' }))).toEqual(['m1', 'm2']);
    expect(names(await client.list(configMaps, { namespace, fieldSelector: 'metadata.name=m7' }))).toEqual(['m7']);
  });
});

describe('an informer', () => {
  test("is shared, and keeps only its manager's namespace, its selector and what it was asked for", async () => {
    const [namespace, other] = [await newNamespace('scoped'), await newNamespace('scoped-other')];
    const secret = (metadata) => client.create(secrets, { metadata, stringData: { key: 'value' } });
    await secret({ namespace, name: 'listed', labels: { ours: 'yes' } });
    await secret({ namespace, name: 'unrelated' });
    await secret({ namespace: other, name: 'elsewhere', labels: { ours: 'yes' } });
    const options = { labelSelector: 'ours', metadataOnly: true };
    const transform = ({ metadata, type }) => ({ metadata, type });
    const { manager, informer, elsewhere } = run({ namespace }, (manager) => ({
      informer: manager.informer(secrets, options),
      elsewhere: manager.informer(secrets, { namespace: other, transform }),
    }));
    expect(manager.informer(secrets, { ...options })).toBe(informer);
    await Promise.all([informer.synced, elsewhere.synced]);
    await secret({ namespace, name: 'watched', labels: { ours: 'yes' } });
    await expect.poll(() => names(informer.list()), poll).toEqual(['listed', 'watched']);
    for (const object of informer.list()) {
      expect(object).toEqual({ apiVersion: 'v1', kind: 'Secret', metadata: expect.anything() });
      expect(object.metadata.managedFields).toBeUndefined();
      expect(() => (object.metadata.labels.ours = 'no')).toThrow(TypeError);
    }
    expect(elsewhere.list()).toEqual([{ metadata: expect.objectContaining({ name: 'elsewhere' }), type: 'Opaque' }]);
    await client.patch(secrets, { namespace, name: 'listed' }, { metadata: { labels: null } });
    await expect.poll(() => names(informer.list()), poll).toEqual(['watched']);
  });

  test('waits for its CRD, and then shows our own writes at once, down to the last finalizer', async () => {
    const namespace = await newNamespace('widgets');
    const widgets = { group: 'test.example.com', version: 'v1', kind: 'Widget', plural: 'widgets', namespaced: true };
    const strict = run({}, (manager) => ({ informer: manager.informer(widgets) }));
    const lenient = run({}, (manager) => ({ informer: manager.informer(widgets, { optional: true }) }));
    await expect.poll(() => strict.logged, poll).toContain('Waiting for the CRD to be installed');
    await expect.poll(() => lenient.leading, poll).toBe(true);
    expect(strict.leading).toBe(false);

    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const versions = [{ name: 'v1', served: true, storage: true, subresources: { status: {} }, schema }];
    const spec = { group: widgets.group, scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' }, versions };
    const metadata = { name: `widgets.${widgets.group}` };
    await installCrds(server.kube, [
      { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadata, spec },
    ]);
    await expect.poll(() => strict.leading, poll).toBe(true);

    const { informer } = strict;
    const seen = [];
    informer.onChange((current) => seen.push(current ? (current.status?.step ?? current.metadata.name) : 'gone'));
    const ref = { namespace, name: 'a' };
    informer.remember(await client.create(widgets, { metadata: { ...ref, finalizers: ['example.com/f'] } }));
    for (const step of [1, 2, 3]) {
      informer.remember(await client.patch(widgets, ref, { status: { step } }, { subresource: 'status' }));
      expect(informer.get('widgets/a').status.step).toBe(step);
    }
    await client.delete(widgets, ref);
    await expect.poll(() => informer.get('widgets/a').metadata.deletionTimestamp, poll).toBeDefined();
    informer.remember(await client.patch(widgets, ref, { metadata: { finalizers: null } }));
    expect(informer.list()).toEqual([]);
    await client.create(widgets, { metadata: { namespace, name: 'b' } });
    await expect.poll(() => seen, poll).toEqual(['a', 1, 2, 3, 3, 'gone', 'b']);
    await expect.poll(() => names(lenient.informer.list()), poll).toEqual(['b']);
  });
});

test('repeats of an event raise its count, even after the server has dropped it', async () => {
  const namespace = await newNamespace('events');
  const object = await client.create(configMaps, { metadata: { namespace, name: 'a'.repeat(253) } });
  const recorder = new EventRecorder(client, createLogger({ verbosity: 0, format: 'text' }));
  const stored = async () => (await recorder.flush(), client.list(events, { namespace }));
  recorder.record(object, 'Warning', 'Denied', 'x'.repeat(5000));
  const [first] = await stored();
  expect(first).toMatchObject({
    type: 'Warning',
    reason: 'Denied',
    count: 1,
    involvedObject: { uid: object.metadata.uid },
  });
  for (let i = 0; i < 99; i++) recorder.record(object, 'Warning', 'Denied', 'x'.repeat(5000));
  expect(await stored()).toMatchObject([{ count: 100 }]);
  await client.delete(events, first.metadata);
  recorder.record(object, 'Warning', 'Denied', 'x'.repeat(5000));
  recorder.record(object, 'Normal', 'Created', 'y');
  expect((await stored()).map((event) => event.count).sort()).toEqual([1, 101]);
});

describe('leader election', () => {
  const patient = { namespace: 'default', leaseDurationMs: 600_000, renewDeadlineMs: 300_000, retryPeriodMs: 100 };
  const spec = async (election) => (await client.get(leases, election))?.spec;

  test('a standby takes over when the leader has finished its work, without waiting for the Lease to run out', async () => {
    const election = { ...patient, name: 'handover' };
    const order = [];
    const slowToStop = (signal) =>
      aborted(signal)
        .then(() => sleep(500))
        .then(() => void order.push('first drained'));
    const first = run({ election }, (manager) => manager.whileLeading(slowToStop));
    await expect.poll(() => first.leading, poll).toBe(true);
    const second = run({ election }, (manager) => manager.whileLeading(() => void order.push('second leads')));
    await expect.poll(() => second.logged, poll).toContain('Waiting for the Lease');
    expect(await second.manager.metrics.render()).toContain('leader_election_master_status{name="handover"} 0');
    expect(await first.stop()).toBe('stopped');
    await expect.poll(() => order, poll).toEqual(['first drained', 'second leads']);
    expect((await spec(election)).leaseTransitions).toBe(1);
  });

  test('a holder that renews keeps the Lease whatever its clock says, and loses it when it falls silent', async () => {
    const election = { ...patient, name: 'silent' };
    const held = { holderIdentity: 'other', leaseDurationSeconds: 600, renewTime: '2001-01-01T00:00:00.000000Z' };
    await client.create(leases, { metadata: { namespace: 'default', name: election.name }, spec: held });
    const standby = run({ election });
    await expect.poll(() => standby.manager.metrics.render(), poll).toMatch(/method="GET".* ([5-9]|\d\d+)\n/);
    expect(standby.leading).toBe(false);
    await client.patch(leases, election, { spec: { leaseDurationSeconds: 1 } });
    await expect.poll(() => standby.leading, poll).toBe(true);
  });

  test('a leader whose Lease is taken stops at once and leaves the Lease alone', async () => {
    const election = { ...patient, name: 'taken' };
    const leader = run({ election }, (manager) => manager.whileLeading(() => new Promise(() => {})));
    await expect.poll(() => leader.leading, poll).toBe(true);
    await client.patch(leases, election, { spec: { holderIdentity: 'other' } });
    expect(await leader.ended).toBe('leader election lost: another manager holds the Lease');
    expect((await spec(election)).holderIdentity).toBe('other');
  });

  test('work that will not stop keeps the Lease from being released', async () => {
    const election = { ...patient, name: 'stuck' };
    const leader = run({ election, shutdownGraceMs: 50 }, (manager) =>
      manager.whileLeading(() => new Promise(() => {})),
    );
    await expect.poll(() => leader.leading, poll).toBe(true);
    expect(await leader.stop()).toContain('work was still running');
    expect((await spec(election)).holderIdentity).not.toBe('');
  });
});

test('a task that fails stops the manager', async () => {
  const { ended } = run({}, (manager) => manager.whileLeading(() => Promise.reject(new Error('broken'))));
  expect(await ended).toBe('broken');
});

test('when the API server goes away a leader gives up, and a controller carries on once it is back', async () => {
  const namespace = await newNamespace('restart');
  const create = (name) => client.create(configMaps, { metadata: { namespace, name } });
  await Promise.all(['kept', 'deleted'].map(create));
  const passes = [];
  run({ namespace }, (manager) => {
    const informer = manager.informer(configMaps);
    const reconcile = async (key, { background }) => (passes.push([key, Boolean(informer.get(key)), background]), done);
    const controller = manager.controller({ name: 'maps', concurrency: 1, reconcile });
    informer.onChange((current, previous, background) =>
      controller.enqueue(keyOf(current ?? previous), { background }),
    );
  });
  const election = { namespace, name: 'lease', leaseDurationMs: 9000, renewDeadlineMs: 3000, retryPeriodMs: 100 };
  const leader = run({ election });
  await expect.poll(() => leader.logged, poll).toContain('Acquired the Lease');
  await expect
    .poll(() => passes, poll)
    .toEqual([
      ['restart/deleted', true, true],
      ['restart/kept', true, true],
    ]);

  await server.stop();
  expect(await leader.ended).toContain('the Lease was not renewed');
  await server.start();
  await client.delete(configMaps, { namespace, name: 'deleted' });
  await create('added');
  await expect
    .poll(() => passes.slice(2), poll)
    .toEqual([
      ['restart/deleted', false, false],
      ['restart/added', true, false],
    ]);
});
