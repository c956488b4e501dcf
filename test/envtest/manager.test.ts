import { Agent, request } from 'undici';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { ref } from '../../sandbox/kube/client.ts';
import { Child } from '../../sandbox/processes/child.ts';
import { reservePort } from '../../sandbox/processes/ports.ts';
import { startSandbox } from '../../sandbox/sandbox.ts';

const poll = { timeout: 120_000 };
const dispatcher = new Agent({ connect: { rejectUnauthorized: false } });
const elect = [
  '--leader-elect',
  '--leader-elect-retry-period=200ms',
  '--leader-elect-renew-deadline=5m',
  '--leader-elect-lease-duration=10m',
];
let sandbox;

beforeAll(async () => {
  sandbox = await startSandbox();
  await sandbox.startManager({ flags: [...elect, '--logging-format=json'] });
  await leading(sandbox.manager);
});

afterAll(() => Promise.all([dispatcher.destroy(), sandbox?.stop()]));

const leading = (manager) => vi.waitFor(() => expect(manager.log).toContain('Starting controllers'), poll);

async function call(url, token, options = {}) {
  const reply = await request(url, { dispatcher, headers: token && { authorization: `Bearer ${token}` }, ...options });
  return { status: reply.statusCode, body: await reply.body.text() };
}

async function capstan(...args) {
  const child = new Child([process.execPath, 'dist/capstan.js', ...args], { env: sandbox.env });
  return { code: await child.exited, output: child.log };
}

/** The token of a new service account that has these RBAC rules. */
async function tokenFor(name, rules) {
  const { kube } = sandbox;
  const apiGroup = 'rbac.authorization.k8s.io';
  const rbac = { apiVersion: `${apiGroup}/v1`, metadata: { name } };
  const subject = { kind: 'ServiceAccount', namespace: 'default', name };
  const account = await kube.create({ apiVersion: 'v1', kind: subject.kind, metadata: { namespace: 'default', name } });
  await kube.create({ ...rbac, kind: 'ClusterRole', rules });
  await kube.create({
    ...rbac,
    kind: 'ClusterRoleBinding',
    roleRef: { apiGroup, kind: 'ClusterRole', name },
    subjects: [subject],
  });
  return JSON.parse(await kube.send('POST', `${kube.path(account)}/token`, { spec: {} })).status.token;
}

test('answers its probes and logs JSON', async () => {
  const { healthUrl, log } = sandbox.manager;
  for (const probe of ['healthz', 'readyz'])
    expect(await call(`${healthUrl}/${probe}`)).toEqual({ status: 200, body: 'ok' });
  expect(await call(`${healthUrl}/metrics`)).toMatchObject({ status: 404 });
  const entries = log
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  expect(entries[0]).toMatchObject({ level: 'info', msg: 'Starting Capstan', version: manifest.version });
});

test('gives its metrics only to a user who may read them', async () => {
  const url = `https://${sandbox.manager.diagnosticsAddress}`;
  const scraper = await tokenFor('scraper', [{ nonResourceURLs: ['/metrics'], verbs: ['get'] }]);
  expect(await call(`${url}/metrics`)).toMatchObject({ status: 401 });
  expect(await call(`${url}/metrics`, 'mistyped')).toMatchObject({ status: 401 });
  expect(await call(`${url}/metrics`, await tokenFor('bystander', []))).toMatchObject({ status: 403 });
  await expect.poll(() => call(`${url}/metrics`, scraper), poll).toMatchObject({ status: 200 });

  const { body } = await call(`${url}/metrics`, scraper);
  expect(body).toContain('leader_election_master_status{name="controller-leader-elect-capa"} 1');
  for (const name of ['rest_client_requests_total{', 'process_resident_memory_bytes '])
    expect(body).toContain(`\n${name}`);

  const setVerbosity = (token) => call(`${url}/debug/flags/v`, token, { method: 'PUT', body: '4' });
  expect(await setVerbosity(scraper)).toMatchObject({ status: 403 });
  expect(await setVerbosity(sandbox.apiServer.tokens.admin)).toMatchObject({ status: 200 });
  expect(sandbox.manager.log).not.toContain(scraper);
});

test("answers the API server's admission requests", async () => {
  const machine = {
    apiVersion: 'infrastructure.cluster.x-k8s.io/v1beta2',
    kind: 'AWSMachine',
    metadata: { namespace: 'default', name: 'admitted' },
    spec: { instanceType: 't3.small' },
  };
  await sandbox.kube.create(machine);
  await expect(sandbox.kube.patch(machine, { spec: { instanceType: 't3.large' } })).rejects.toThrow(
    'denied the request',
  );
});

test('opens plain metrics and the inspector when asked', async () => {
  const profiler = `127.0.0.1:${await reservePort()}`;
  const flags = ['--watch-filter=none', '--insecure-diagnostics', `--profiler-address=${profiler}`];
  const manager = await sandbox.startManager({ flags });
  await leading(manager);
  expect(await call(`http://${manager.diagnosticsAddress}/metrics`)).toMatchObject({ status: 200 });
  expect(await call(`http://${manager.diagnosticsAddress}/debug/flags/v`, undefined, { method: 'PUT' })).toMatchObject({
    status: 404,
  });
  expect((await call(`http://${profiler}/json/version`)).body).toContain('node.js');
  expect(await manager.stop()).toBe(0);
});

test('a shard leads beside the main manager, and still guards its metrics without a webhook certificate', async () => {
  const shard = await sandbox.startManager({ flags: [...elect, '--namespace=shard', '--webhook-port=0'] });
  await leading(shard);
  expect(await call(`https://${shard.diagnosticsAddress}/metrics`)).toMatchObject({ status: 401 });
  process.kill(shard.pid, 'SIGINT');
  expect(await shard.exited).toBe(0);
});

test('prints its version, and says why it cannot start', async () => {
  const quiet = ['manager', '--webhook-port=0', '--diagnostics-address=0', '--health-addr=0'];
  const failure = (text) => ({ code: 1, output: expect.stringContaining(text) });
  expect(await capstan('--version')).toEqual({ code: 0, output: `${manifest.version}\n` });
  expect(await capstan(...quiet, '--sync-period=soon')).toEqual(failure('expected a duration'));
  expect(await capstan(...quiet, '--kubeconfig=absent')).toEqual(failure('cannot read the kubeconfig absent'));
  expect(await capstan(...quiet, '--service-endpoints=ec2')).toEqual(failure('service-endpoints'));
  const taken = `--health-addr=${new URL(sandbox.manager.healthUrl).host}`;
  expect(await capstan(...quiet, taken)).toEqual(failure('cannot serve health probes: listen EADDRINUSE'));
});

test('a standby is ready, takes over on SIGTERM, and exits when its Lease is taken', async () => {
  const standby = await sandbox.startManager({ flags: elect });
  await expect.poll(() => standby.log, poll).toContain('Waiting for the Lease');
  expect(standby.log).not.toContain('Starting controllers');
  expect(await sandbox.manager.stop()).toBe(0);
  await leading(standby);
  await sandbox.kube.patch(ref('Lease', 'capa-system', 'controller-leader-elect-capa'), {
    spec: { holderIdentity: 'other' },
  });
  expect(await standby.exited).toBe(1);
  expect(standby.log).toContain('leader election lost');
});
