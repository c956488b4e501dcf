import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../runtime/errors.ts';
import type { KubeObject } from '../../sandbox/kube/client.ts';
import { text } from '../../sandbox/tree.ts';
import { scrape, total } from '../metrics.ts';
import { peakRssMiB } from '../proc.ts';
import type { Figures } from '../results.ts';
import type { Lack, Rig } from '../rig.ts';
import { instanceIdOf } from './machines.ts';
import { numbered, type Workload } from './workload.ts';

/** Only its metrics tell a manager that has finished a pass from one that has put it off. */
async function unvisited(rig: Rig): Promise<Lack> {
  const series = await scrape(rig.sandbox, rig.sandbox.manager);
  for (const kind of ['AWSCluster', 'AWSMachine']) {
    const passes = total(series, 'controller_runtime_reconcile_total', `controller="${kind.toLowerCase()}"`);
    if (passes < rig.objects(kind).length) return `${passes} passes over ${kind}s`;
  }
  return undefined;
}

function timeFullPass(rig: Rig): Promise<Figures> {
  return rig.time(async () => {
    await rig.restartManager();
    // The metrics port may open after the manager is ready.
    await rig.until(() => unvisited(rig).catch((error: unknown) => `no metrics (${messageOf(error)})`), {
      interval: 1000,
    });
  });
}

const terminated = new WeakMap<Rig, number>();

export const restart: Workload = {
  name: 'restart',
  needs: ['join'],
  run: timeFullPass,
  check(rig) {
    // Those that `notice` has terminated are not replaced.
    const instance = rig.profile.machines - (terminated.get(rig) ?? 0);
    return rig.expectResources({ vpc: rig.profile.clusters, instance });
  },
};

export const idle: Workload = {
  name: 'idle',
  needs: ['join'],
  async run(rig) {
    const end = performance.now() + rig.profile.idle;
    await rig.until(() => performance.now() < end && 'idle', { timeout: Infinity, interval: 250 });
    return {};
  },
};

/** Instances end this far apart, so that a lucky moment in a manager's cycle does not decide the figure. */
const terminationGap = 7000;

async function timeToNotice(rig: Rig, machine: KubeObject, delay: number): Promise<number> {
  await sleep(delay);
  await rig.inAws((place) => place.call('ec2', 'TerminateInstances', { InstanceId: [instanceIdOf(machine)] }));
  const start = performance.now();
  const state = (): string | undefined => text(rig.sandbox.core.cache.get(machine), 'status.instanceState');
  await rig.until(() => state() === 'running' && 'not noticed', { timeout: rig.profile.idle });
  return Math.round(performance.now() - start) / 1000;
}

export const notice: Workload = {
  name: 'notice',
  needs: ['join'],
  // Each of the two can take a whole sync period.
  alongside: 'idle',
  async run(rig) {
    const victims = rig.objects('AWSMachine').slice(0, 4);
    terminated.set(rig, victims.length);
    const waits = victims.map((machine, index) => timeToNotice(rig, machine, index * terminationGap));
    await Promise.allSettled(waits);
    return { seconds: Math.max(...(await Promise.all(waits))) };
  },
};

export const memory: Workload = {
  name: 'memory',
  needs: ['restart'],
  run: (rig) => Promise.resolve({ rssMiB: rig.peakRssMiB }),
};

const elsewhere = 'unrelated';

export const secrets: Workload = {
  name: 'secrets',
  needs: ['join'],
  async prepare(rig) {
    const data = { value: randomBytes(20_000).toString('base64') };
    await rig.create([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: elsewhere } }]);
    const names = numbered('secret', rig.profile.secrets);
    await rig.create(
      names.map((name) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { namespace: elsewhere, name }, data })),
    );
  },
  async run(rig) {
    await timeFullPass(rig);
    return { rssMiB: peakRssMiB(rig.sandbox.manager.pid) };
  },
};
