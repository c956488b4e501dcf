import { Command } from 'commander';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { defaultFeatureGates } from '../../api/gates.ts';
import { managerFlags } from './flags.ts';
import { controllerOptions, electionOptions } from './settings.ts';
import { duration } from './values.ts';

function parse(line = '') {
  const command = new Command().exitOverride().configureOutput({ writeErr: () => {} });
  for (const option of managerFlags()) command.addOption(option);
  const flags = command.parse(line.split(' ').filter(Boolean), { from: 'user' }).opts();
  return { flags, options: controllerOptions(flags, 'own'), election: electionOptions(flags, 'own') };
}

test('the defaults are safe', () => {
  const { flags, options, election } = parse();
  expect(flags).toMatchObject({ diagnosticsAddress: { port: 8443 }, webhookPort: 9443, tlsMinVersion: 'TLSv1.2' });
  expect(flags.insecureDiagnostics).toBeFalsy();
  expect(options).toEqual({
    gates: defaultFeatureGates,
    ownNamespace: 'own',
    disabledControllers: [],
    concurrency: { awsCluster: 100, awsMachine: 1000, instanceState: 100 },
    syncPeriodMs: 600_000,
    consistencyWindowMs: 300_000,
    quotaPercent: 100,
    maxWaitManagedResourcesMs: 1_800_000,
    bootTimeoutMs: 480_000,
  });
  expect(election).toBeUndefined();
});

test("takes the arguments of CAPA's Deployment", () => {
  const { flags, options, election } = parse(
    '--leader-elect --feature-gates=EKS=true,MachinePool=false,ROSA=false --v=0 --diagnostics-address=:8443 --insecure-diagnostics=false',
  );
  expect(flags.insecureDiagnostics).toBe(false);
  expect(options.gates).toEqual({ ...defaultFeatureGates, MachinePool: false });
  expect(election).toEqual({
    name: 'controller-leader-elect-capa',
    namespace: 'own',
    leaseDurationMs: 15_000,
    renewDeadlineMs: 10_000,
    retryPeriodMs: 2000,
  });
});

test.each([
  ['-v=4', { v: 4 }],
  ['-v 4', { v: 4 }],
  ['--insecure-diagnostics', { insecureDiagnostics: true }],
  [
    '--health-addr=[::1]:80 --diagnostics-address=0',
    { healthAddr: { host: '::1', port: 80 }, diagnosticsAddress: false },
  ],
  ['--profiler-address=localhost:6060', { profilerAddress: { host: 'localhost', port: 6060 } }],
  ['--wait-infra-period=1.5m --aws-consistency-window=0', { waitInfraPeriod: 90_000, awsConsistencyWindow: 0 }],
  ['--sync-period=1h --feature-gates=EKS=false', { syncPeriod: 3_600_000 }],
  ['--logtostderr --stderrthreshold=2 --namespace= --disable-controllers=', { disableControllers: [] }],
])('takes %s', (line, expected) => expect(parse(line).flags).toMatchObject(expected));

test('gates add up over flags, and a named gate beats AllAlpha', () => {
  const { gates } = parse(
    '--feature-gates=EKSFargate=false,ClusterTopology=true --feature-gates=AllAlpha=true',
  ).options;
  expect(gates).toMatchObject({ EKSFargate: false, MachinePoolMachines: true, EKSEnableIAM: false, ROSA: false });
});

test.each([
  ['--feature-gates=ROSA=true', 'does not manage Red Hat OpenShift'],
  ['--feature-gates=Eks=true', 'unknown feature gate "Eks"'],
  ['--feature-gates=EKS', 'expected EKS=true or EKS=false'],
  ['--feature-gates=EKSAllowAddRoles=true', 'needs EKSEnableIAM'],
  ['--sync-period=11m', 'at most 10m'],
  ['--sync-period=10', 'expected a duration'],
  ['--sync-period=0s', 'shortest duration'],
  ['--wait-infra-period=1000h', 'longest duration'],
  ['--leader-elect=yes', 'neither true nor false'],
  ['--leader-elect --leader-elect-lease-duration=10s', 'must be longer than'],
  ['--leader-elect --leader-elect-retry-period=9s', 'must be longer than 1.2 times'],
  ['--awsmachine-concurrency=0', 'at least 1'],
  ['--health-addr=9440', 'expected host:port'],
  ['--profiler-address=:6060', 'loopback only'],
  ['--profiler-address=0.0.0.0:6060', 'loopback only'],
  ['--tls-min-version=VersionTLS10', 'older versions'],
  ['--tls-cipher-suites=TLS_RSA_WITH_RC4_128_SHA', 'no longer supported'],
  ['--disable-controllers=eks', 'expected unmanaged'],
  ['--namespace=a,b', 'one namespace'],
  ['--watch-filter=a,b=c', 'label value'],
  ['--log_dir=logs', 'standard error'],
])('refuses %s', (line, reason) => expect(() => parse(line)).toThrow(reason));

test('every shard has a Lease of its own', () => {
  const shards = ['', '--namespace=a', '--watch-filter=a', '--namespace=a --watch-filter=a', '--watch-filter=A_b'];
  const names = shards.map((shard) => parse(`--leader-elect ${shard}`).election.name);
  expect(new Set(names).size).toBe(shards.length);
  for (const name of names) expect(name).toMatch(/^controller-leader-elect-capa(-[0-9a-f]+)?$/);
});

test('a duration is the sum of its parts', () => {
  const property = fc.property(fc.nat(99), fc.nat(999), fc.nat(9999), fc.nat(9999), (h, m, s, ms) => {
    expect(duration(`${h}h${m}m${s}s${ms}ms`)).toBe(((h * 60 + m) * 60 + s) * 1000 + ms);
  });
  return fc.assert(property, { seed: 1 });
});
