// Drains the Nodes of instances that are about to be terminated, then completes their lifecycle actions.
import { drainHookName } from '../../api/hooks.ts';
import { usesSpot } from '../../cloud/instances/description.ts';
import { isEnding } from '../../cloud/instances/lookups.ts';
import { othersAwaitScaleIn } from '../../cloud/scaling/emptying.ts';
import { type Group, inService, type Member } from '../../cloud/scaling/groups.ts';
import { readHooks } from '../../cloud/scaling/hooks.ts';
import { interruptedAmong, readInstances } from '../../cloud/scaling/instances.ts';
import { drainHook } from '../../cloud/scaling/own-hooks.ts';
import { messageOf } from '../../runtime/errors.ts';
import { cordon, type DrainProgress, evictPods } from '../../workload/drain.ts';
import type { NodeFacts } from '../../workload/nodes.ts';
import { allOf, type Finding, firstFew, reportNodeTask, runNodeTask } from './node-tasks.ts';
import { Holds } from './holds.ts';
import { durationMs, type PoolPass } from './pool-pass.ts';
import type { Workload } from './workload.ts';

interface Drained {
  /** Whether the group has our drain hook. */
  hooked: boolean;
  /** The pool is being deleted and nothing has to wait any more, so its instances can go with their group. */
  deletable: boolean;
  isDrained(this: void, member: Member): boolean;
}

interface Draining extends DrainProgress {
  member: Member;
}

export const drainCondition = 'NodesDrained';
const spotCondition = 'SpotInterruptionsWatched';

function timeoutMs({ pass, owner }: PoolPass): number {
  const ofOwner = owner?.template.spec.deletion?.nodeDrainTimeoutSeconds;
  return durationMs(pass.object.spec.drain?.timeout, ofOwner ? ofOwner / 60 : 15);
}

/** The Spot instances that AWS is taking back. It warns two minutes ahead, and runs no lifecycle hook. */
async function interrupted({ pass, aws }: PoolPass, group: Group): Promise<Member[]> {
  const { awsLaunchTemplate, mixedInstancesPolicy } = pass.object.spec;
  const onDemandShare = mixedInstancesPolicy?.instancesDistribution?.onDemandPercentageAboveBaseCapacity ?? 100;
  if (!usesSpot(awsLaunchTemplate) && onDemandShare === 100) return [];
  const marked = await interruptedAmong(aws, inService(group));
  const message = 'nodes are not drained before AWS takes a Spot instance back; allow ec2:DescribeSpotInstanceRequests';
  reportNodeTask(pass, spotCondition, marked ? undefined : { reason: 'PermissionMissing', message });
  return marked ?? [];
}

async function membersToDrain(pool: PoolPass, group: Group): Promise<Member[]> {
  if (pool.pass.object.spec.drain?.disable) return [];
  if (pool.pass.object.metadata.deletionTimestamp) return group.members;
  const leaving = group.members.filter(({ state }) => state === 'Terminating' || state === 'Terminating:Wait');
  return [...leaving, ...((await runNodeTask(pool, spotCondition, () => interrupted(pool, group))) ?? [])];
}

export async function drainNodes(pool: PoolPass, group: Group, workload: Workload): Promise<Drained> {
  const { pass, aws, scope } = pool;
  const toDrain = await membersToDrain(pool, group);
  const holds = new Holds(pool, drainHook, toDrain);
  const hooked = toDrain.length > 0 && (await readHooks(aws, scope.name)).has(drainHookName);

  const open = toDrain.filter(({ id }) => !holds.isFinished(id));
  const unfinished = await advance(pool, workload, holds, open);
  reportNodeTask(pass, drainCondition, findingOf(unfinished, workload));
  for (const { member } of unfinished) {
    // Poll often at first, as most pods end within seconds, and less often once a disruption budget blocks.
    const waitedMs = holds.waitedMs(member.id);
    pass.runAgainAt(Date.now() + Math.min(10_000, 1000 + waitedMs / 10, timeoutMs(pool) - waitedMs + 1000));
  }

  const over = !!pass.object.metadata.deletionTimestamp && unfinished.length === 0;
  const deletable = over && (group.members.length === 0 || !(await othersAwaitScaleIn(aws, scope, group)));
  // Deleting the group ends all its lifecycle actions, so they need not be completed one by one.
  const held = hooked && !deletable ? toDrain.filter(({ state }) => state === 'Terminating:Wait') : [];
  const drained = new Set(toDrain.map(({ id }) => id));
  for (const { member } of unfinished) drained.delete(member.id);
  await allOf(held.map(({ id }) => (drained.has(id) ? holds.release(id, 'CONTINUE') : holds.keep(id))));
  return { hooked, deletable, isDrained: ({ id }) => !!pass.object.spec.drain?.disable || drained.has(id) };
}

/** Takes each drain a step further, and gives those that are not over yet. */
async function advance(pool: PoolPass, workload: Workload, holds: Holds, members: Member[]): Promise<Draining[]> {
  const ids = workload.reach.state === 'absent' ? [] : members.map(({ id }) => id);
  const instances = await readInstances(pool.aws, ids);
  // An instance that is already shutting down has no pods left to evict.
  const ended = new Set([...instances.values()].filter(isEnding).map(({ id }) => id));
  const nodeOf = ({ id }: Member): NodeFacts | undefined => (ended.has(id) ? undefined : workload.nodes.get(id));
  // All are cordoned before any is drained, so that no pod moves to a node that is leaving too.
  const cordons = members.map(async (member) => {
    const node = nodeOf(member);
    if (node && !node.cordoned) await cordon(await workload.client(), node);
  });
  await Promise.allSettled(cordons);

  const results = members.map(async (member, index): Promise<Draining[]> => {
    const node = nodeOf(member);
    const progress = ended.has(member.id) ? undefined : await step(workload, node, cordons[index]);
    const timedOut = holds.waitedMs(member.id) >= timeoutMs(pool);
    if (progress && !timedOut) return [{ member, ...progress }];
    // Do not mark it as drained: its Node may still register, and evicted pods would then be scheduled on it.
    if (!node && !progress) return [];
    holds.finish(member.id);
    announce(pool, nameOf(member, workload), progress);
    return [];
  });
  return (await Promise.all(results)).flat();
}

/** Undefined once there is nothing left to wait for. */
async function step(
  workload: Workload,
  node: NodeFacts | undefined,
  cordoned: Promise<void> | undefined,
): Promise<DrainProgress | undefined> {
  const stuck = (why: string): DrainProgress => ({ pods: 0, obstacles: [{ why, lasting: false }] });
  const { reach } = workload;
  if (reach.state === 'unreachable') return stuck(`the workload cluster is unreachable: ${reach.why}`);
  if (!node) return undefined;
  try {
    await cordoned;
    const progress = await evictPods(await workload.client(), node);
    return progress.pods > 0 ? progress : undefined;
  } catch (error) {
    return stuck(`the workload cluster's API failed: ${messageOf(error)}`);
  }
}

function nameOf({ id }: Member, { nodes }: Workload): string {
  return nodes.has(id) ? `node ${nodes.get(id)?.name} (${id})` : `instance ${id}`;
}

function announce(pool: PoolPass, name: string, left: DrainProgress | undefined): void {
  const { pass } = pool;
  const help = 'Drains of pool nodes that have ended.';
  const { metrics } = pass.context.manager;
  const drains = metrics.counter({ name: 'capstan_pool_drains_total', help, labelNames: ['result'] });
  drains.inc({ result: left ? 'timeout' : 'drained' });
  if (!left) return pass.event('Normal', 'NodeDrained', `drained ${name}`);
  const cause = firstFew(left.obstacles.map(({ why }) => why)) || `${left.pods} pods were still running`;
  pass.event('Warning', 'DrainTimedOut', `gave up draining ${name} after ${timeoutMs(pool) / 1000} s: ${cause}`);
}

function findingOf(unfinished: Draining[], workload: Workload): Finding | undefined {
  if (unfinished.length === 0) return undefined;
  const obstacles = unfinished.flatMap((each) => each.obstacles).sort((a, b) => Number(b.lasting) - Number(a.lasting));
  const names = firstFew(unfinished.map(({ member }) => nameOf(member, workload)));
  const causes = firstFew([...new Set(obstacles.map(({ why }) => why))]);
  const message = `draining ${names}${causes && `: ${causes}`}`;
  return obstacles[0]?.lasting
    ? { reason: 'DrainBlocked', message }
    : { reason: 'Draining', severity: 'Info', message };
}
