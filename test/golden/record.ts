// Records golden files with a built older manager: node test/golden/record.ts CHECKOUT FORMAT [MOMENT...]
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import pLimit from 'p-limit';
import type { ManagerOptions } from '../../sandbox/processes/manager.ts';
import { loopback } from '../../sandbox/processes/ports.ts';
import { startSandbox } from '../../sandbox/sandbox.ts';
import { summary } from '../envtest/support/conditions.ts';
import { eksMoments } from './moments/eks.ts';
import { kubeadmMoments } from './moments/kubeadm.ts';
import type { Moment } from './moments/moment.ts';
import { stepOf } from './support/aws-log.ts';
import { FixedEks } from './support/fixed-eks.ts';
import { type Golden, isDeleting, writeGolden } from './support/golden.ts';
import { dumpObjects } from './support/objects.ts';
import { Recording } from './support/recording.ts';
import { census, deleteEverything, endHolds, providerObjects, untilReady } from './support/sequel.ts';
import { gatesFlag } from './support/site.ts';

const [checkout, format, ...names] = process.argv.slice(2);
if (!checkout || !format) throw new Error('Usage: node test/golden/record.ts CHECKOUT FORMAT [MOMENT...]');
mkdirSync(join(import.meta.dirname, format), { recursive: true });

const sandbox = await startSandbox({
  crds: [resolve(checkout, 'config/kustomize/crd/bases')],
  webhooks: [resolve(checkout, 'config/kustomize/webhook')],
  aws: { repeatableIds: true },
});
const eks = (sandbox.gateway.eksHost = await new FixedEks(sandbox).start());
const recordings = new Map<string, Recording>();
sandbox.gateway.onWrite = (call, http) => recordings.get(call.account)?.steps.push(stepOf(call, http));

const managerOf = (namespace: string, ...flags: string[]): ManagerOptions => ({
  command: [process.execPath, resolve(checkout, 'dist/capstan.js'), 'manager', `--webhook-host=${loopback}`],
  flags: [gatesFlag, `--namespace=${namespace}`, ...flags],
  env: { HTTPS_PROXY: eks.proxyUrl },
});

async function record(site: Recording, moment: Moment): Promise<Golden> {
  const { name, account, region } = moment;
  const manager = await sandbox.startManager(managerOf(name));
  await moment.reach(site);
  await site.untilWritesEnd(name.startsWith('settled') ? 12_000 : 2000);
  await manager.kill();
  const killedAt = Date.now();
  for (const fault of site.faults) fault.remove();
  const [resources, objects] = [await site.resources(), await dumpObjects(site, moment.ownsEksWorkload ?? false)];
  const steps = [...site.steps];
  // A golden holds no pods: they end while no manager runs.
  for (const pod of await site.kube.list('Pod', name))
    await site.kube.send('DELETE', `${site.kube.path(pod)}?gracePeriodSeconds=0`);

  site.forget();
  await manager.start(isDeleting(moment) ? managerOf(name, '--aws-consistency-window=2s') : {});
  await endHolds(site, steps);
  await (isDeleting(moment) ? deleteEverything(site) : untilReady(site));
  await site.untilWritesEnd(5000);
  const kept = (await site.resources()).map(({ id }) => id);
  const removed = resources.map(({ id }) => id).filter((id) => !kept.includes(id));
  const sequel = { census: await census(site), writes: site.writeCounts(), removed };
  await manager.kill();
  return { name, account, region, killedAt, objects, steps, resources, foreign: site.foreign, sequel };
}

async function recordOrReport(moment: Moment): Promise<void> {
  const site = await new Recording(sandbox, moment).open();
  recordings.set(site.account, site);
  const ended = new AbortController();
  const kubelets = site.runKubelets(ended.signal);
  try {
    writeGolden(format, await record(site, moment));
    console.log(`recorded ${moment.name}`);
  } catch (error) {
    console.error(moment.name, error, (await providerObjects(site)).map(summary), site.writeCounts());
    process.exitCode = 1;
  }
  ended.abort();
  await kubelets;
}

try {
  // This one is never killed, and serves the webhooks.
  await sandbox.startManager(managerOf('default'));
  const moments = [...kubeadmMoments, ...eksMoments].filter(({ name }) => names.length === 0 || names.includes(name));
  await pLimit(5).map(moments, recordOrReport);
} finally {
  await eks.stop();
  await sandbox.stop();
}
