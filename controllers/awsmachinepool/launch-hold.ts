// During a roll, holds each new instance at the launch hook until its Node is Ready, so that AWS does not terminate an
// old instance before then.
import { readyHookName } from '../../api/hooks.ts';
import { type Group, inService, type Member } from '../../cloud/scaling/groups.ts';
import { readHooks } from '../../cloud/scaling/hooks.ts';
import { readyHook } from '../../cloud/scaling/own-hooks.ts';
import { allOf, firstFew, reportNodeTask } from './node-tasks.ts';
import { Holds } from './holds.ts';
import { nodeReadyTimeoutMs, type PoolPass } from './pool-pass.ts';
import type { Workload } from './workload.ts';

export const launchHoldCondition = 'NewNodesReady';

export async function awaitNewNodes(
  pool: PoolPass,
  group: Group,
  workload: Workload,
  isUnwanted: (member: Member) => boolean,
): Promise<void> {
  const { pass, aws, scope } = pool;
  const pending = group.members.filter(({ state }) => state === 'Pending:Wait');
  const held = pending.length > 0 && (await readHooks(aws, scope.name)).has(readyHookName) ? pending : [];
  const holds = new Holds(pool, readyHook, held);
  const timeoutMs = nodeReadyTimeoutMs(pass.object);
  const isReady = ({ id }: Member): boolean => workload.nodes.get(id)?.ready === 'True';
  const { state } = workload.reach;
  // If no Node is Ready, as before a CNI is installed, new ones will not be either, and a roll can break nothing.
  const pointless = timeoutMs === 0 || state === 'absent' || (state === 'reachable' && !inService(group).some(isReady));

  async function attend(member: Member): Promise<string[]> {
    const { id } = member;
    const leftMs = timeoutMs - holds.waitedMs(id);
    if (holds.isFinished(id) || isReady(member) || pointless) await holds.release(id, 'CONTINUE');
    else if (isUnwanted(member)) await holds.release(id, 'ABANDON');
    else if (leftMs <= 0) await giveUp(id);
    else {
      await holds.keep(id);
      pass.runAgainAt(Date.now() + leftMs + 1000);
      return [id];
    }
    return [];
  }

  // Also used while the cluster is unreachable: continuing could replace working nodes, without a drain, by ones that
  // cannot join.
  async function giveUp(id: string): Promise<void> {
    await holds.release(id, 'ABANDON');
    const lack = state === 'reachable' ? 'has no Ready Node' : 'cannot be seen in the unreachable workload cluster';
    pass.event('Warning', 'NodeNotReady', `instance ${id} ${lack} after ${timeoutMs / 1000} s, so it is terminated`);
  }

  const awaited = (await allOf(held.map(attend))).flat();
  const message = `the roll waits for a Ready Node on ${firstFew(awaited)}`;
  reportNodeTask(
    pass,
    launchHoldCondition,
    awaited.length > 0 ? { reason: 'WaitingForNodes', severity: 'Info', message } : undefined,
  );
}
