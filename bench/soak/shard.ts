import { watchFilterLabel } from '../../controllers/framework/metadata.ts';
import type { KubeObject } from '../../sandbox/kube/client.ts';
import { shardNames } from '../../sandbox/processes/api-server.ts';
import type { Manager, ManagerOptions } from '../../sandbox/processes/manager.ts';
import { loopback, reservePort } from '../../sandbox/processes/ports.ts';
import { merge } from '../../sandbox/tree.ts';
import { scrape, total } from '../metrics.ts';
import type { Sample } from '../results.ts';
import type { Rig } from '../rig.ts';
import { collectAndCountTimers } from './inspector.ts';

/** Short, so that every remembered answer is read again within a window of this length. */
export const syncPeriodMs = 60_000;

/** One of two managers in the same namespace and account. Its name starts the names of its objects. */
export interface Shard {
  /** Also its watch filter, its AWS access key and the uid of its Kubernetes user. */
  name: string;
  manager: Manager;
  inspector: string;
}

/** Turns the rig's manager into the first shard, and starts the second. */
export async function startShards({ sandbox, contender }: Rig): Promise<Shard[]> {
  const shards: Shard[] = [];
  for (const name of shardNames) {
    const inspector = `${loopback}:${await reservePort()}`;
    const options: ManagerOptions = {
      flags: [
        ...contender.flags,
        ...[`--watch-filter=${name}`, '--leader-elect'],
        ...[`--sync-period=${syncPeriodMs}ms`, `--profiler-address=${inspector}`],
      ],
      env: { AWS_ACCESS_KEY_ID: name, KUBECONFIG: sandbox.apiServer.shardKubeconfig(name) },
    };
    if (shards.length === 0) await sandbox.manager.restart(options);
    const manager = shards.length === 0 ? sandbox.manager : await sandbox.startManager(options);
    shards.push({ name, manager, inspector });
  }
  return shards;
}

export function assign({ name }: Shard, objects: KubeObject[]): KubeObject[] {
  return objects.map((object) => merge(object, { metadata: { labels: { [watchFilterLabel]: name } } }) as KubeObject);
}

export async function sample(rig: Rig, { manager, inspector }: Shard): Promise<Sample> {
  const timers = await collectAndCountTimers(inspector);
  const series = await scrape(rig.sandbox, manager);
  return {
    residentMiB: total(series, 'process_resident_memory_bytes') / 2 ** 20,
    heapMiB: total(series, 'nodejs_heap_size_used_bytes') / 2 ** 20,
    files: total(series, 'process_open_fds'),
    timers,
    series: series.length,
  };
}
