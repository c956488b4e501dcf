import { setMaxListeners } from 'node:events';
import { journalAnnotation, ownerIdAnnotation } from '../../api/annotations.ts';
import type { Cluster } from '../../api/core.ts';
import type { ResourceType } from '../../api/kind.ts';
import { excessOf } from '../../api/sizes.ts';
import { backoffMs } from '../../cloud/engine/progress.ts';
import type { ConditionUpdate } from '../../cloud/engine/report.ts';
import { Problem } from '../../cloud/engine/resource.ts';
import { done, failed, type Outcome, type Pass, requeueAfter } from '../../runtime/controller.ts';
import { messageOf } from '../../runtime/errors.ts';
import type { Informer } from '../../runtime/informer.ts';
import { keyOf } from '../../runtime/objects.ts';
import { Claim, damagedJournal, journalOf } from './claim.ts';
import { mergeConditions, summarize } from './conditions.ts';
import type { ControllerContext } from './context.ts';
import type { Dependencies } from './dependencies.ts';
import type { Draft, ManagedObject } from './draft.ts';
import type { Memory } from './memory.ts';
import { byOwnerId, hasAnnotation, pausedAnnotation } from './metadata.ts';
import { ObjectPass } from './pass.ts';

/** What is particular to one kind's controller. */
export interface KindDefinition<T extends ManagedObject> {
  type: ResourceType<T>;
  concurrency: number;
  finalizer?: string;
  /** Objects that get no write at all, not even status. */
  ignores?(object: T): boolean;
  /** Undefined until Cluster API has tied the object to its Cluster. */
  clusterName(object: T, dependencies: Dependencies): string | undefined;
  reconcile(pass: ObjectPass<T>, cluster: Cluster): Promise<void>;
  /** Resolves to true once nothing is left and the finalizer can go. */
  finalize?(pass: ObjectPass<T>): Promise<boolean>;
}

interface Reconciliation<T extends ManagedObject> {
  context: ControllerContext;
  definition: KindDefinition<T>;
  siblings: Informer<T>;
  clusters: Informer<Cluster>;
  isProtected(pass: ObjectPass<T>): boolean;
  draft: Draft<T>;
  memory: Memory;
  run: Pass;
}

type Cause = Pick<ConditionUpdate, 'reason' | 'message'>;

// The rest of a Cluster's status changes all the time, and would wake each of its machines.
function essentials({ apiVersion, kind, metadata, spec, status }: Cluster): Cluster {
  const { resourceVersion, ...stable } = metadata;
  return { apiVersion, kind, metadata: stable, spec, status: { initialization: status?.initialization } };
}

/** The part of a pass that is the same for every kind: owner, pause, finalizer, conditions and writes. */
export async function reconcileObject<T extends ManagedObject>(work: Reconciliation<T>): Promise<Outcome> {
  const { context, definition, draft, memory } = work;
  const { object } = draft;
  const deleting = object.metadata.deletionTimestamp !== undefined;
  if (deleting && !object.metadata.finalizers?.some((name) => name === definition.finalizer)) return done;

  const excess = !deleting && excessOf(object.spec);
  if (excess) return stop(work, { reason: 'SpecTooLarge', message: `${excess.path} ${excess.message}; shorten it` });
  if (!journalOf(object)) return stop(work, damagedJournal);
  const claim = new Claim(draft, definition.finalizer, memory.newOwnerId);
  const original = originalOf(work);
  if (original) return deleting ? releaseUnowned(claim, draft) : stop(work, copyOf(original));
  // The name is part of every tag, so it has to outlast an orphaning delete of the Cluster.
  const clusterName = claim.get('cluster') ?? definition.clusterName(object, memory.dependencies);
  if (clusterName === undefined) return deleting ? releaseUnowned(claim, draft) : done;
  claim.set('cluster', clusterName);

  const clusterKey = `${object.metadata.namespace}/${clusterName}`;
  const cluster = memory.dependencies.get(work.clusters, clusterKey, essentials);
  if (!cluster && !deleting) return done;
  if (cluster?.spec.paused || hasAnnotation(object, pausedAnnotation)) {
    await writeStatus(context, draft, [{ type: 'Paused', status: 'True', reason: 'Paused' }]);
    return done;
  }

  if (deleting && !memory.deleting) {
    memory.deleting = true;
    memory.progress.clear();
  }
  // While a deletion waits for its machines, the workload can still make things that a remembered answer lacks.
  if (deleting && !memory.tearingDown) memory.reader.distrustMemory();
  const run = interruptible(work, clusterKey);
  const controller = definition.type.kind.toLowerCase();
  return runPass(
    work,
    new ObjectPass({ controller, context, run, memory, object, claim, clusterName, cluster }),
    run.signal,
  );
}

/** An exported manifest carries the owner id, and with it a hold on everything that the original has in AWS. */
function originalOf<T extends ManagedObject>({
  draft: { object },
  memory,
  siblings,
}: Reconciliation<T>): string | undefined {
  const [id] = byOwnerId.valuesOf(object);
  if (!id) return undefined;
  const createdAt = ({ metadata }: T): string => metadata.creationTimestamp ?? '';
  return memory.dependencies.list(siblings, byOwnerId, id, (holders) => {
    const older = holders.find((holder) => createdAt(holder) < createdAt(object));
    return older && keyOf(older);
  });
}

function copyOf(original: string): Cause {
  return {
    reason: 'DuplicateOwnerId',
    message:
      `this object has the owner id of ${original}; create it again without the annotations ` +
      `${ownerIdAnnotation} and ${journalAnnotation}, and without the ids of that object's resources`,
  };
}

async function stop<T extends ManagedObject>({ context, draft }: Reconciliation<T>, cause: Cause): Promise<Outcome> {
  await writeStatus(context, draft, [{ type: 'Ready', status: 'False', severity: 'Error', ...cause }]);
  return done;
}

/** For an object that has made no resource: a copy, or one that never had a Cluster's name. */
async function releaseUnowned(claim: Claim, draft: Draft<ManagedObject>): Promise<Outcome> {
  claim.release();
  await draft.save();
  return done;
}

/** A pause must also stop the writes that a running pass has queued: `clusterctl move` does not wait for them. */
function interruptible<T extends ManagedObject>(
  { memory, run, clusters }: Reconciliation<T>,
  clusterKey: string,
): Pass {
  const interruption = new AbortController();
  setMaxListeners(0, interruption.signal);
  memory.interrupt = (always) => {
    if (always || clusters.get(clusterKey)?.spec.paused) interruption.abort();
  };
  return {
    log: run.log,
    background: run.background,
    releaseWorker: () => run.releaseWorker(),
    signal: interruption.signal,
  };
}

async function runPass<T extends ManagedObject>(
  work: Reconciliation<T>,
  pass: ObjectPass<T>,
  signal: AbortSignal,
): Promise<Outcome> {
  const { context, definition, draft, memory } = work;
  let gone = false;
  try {
    if (memory.deleting) gone = !work.isProtected(pass) && ((await definition.finalize?.(pass)) ?? true);
    else if (pass.cluster) await definition.reconcile(pass, pass.cluster);
    memory.failedPasses = 0;
  } catch (error) {
    const reason = (error instanceof Problem && error.reason) || 'ReconcileFailed';
    const message = messageOf(error);
    pass.setCondition({ type: 'Ready', status: 'False', severity: 'Warning', reason, message });
    pass.errors.push(error);
    pass.runAgainAt(Date.now() + backoffMs(++memory.failedPasses));
  }

  context.options.dryRun?.(pass);
  pass.claim.renew();
  if (gone) pass.claim.release();
  await draft.save();
  if (gone) return done;
  // An interrupted pass saw only part of the truth.
  if (signal.aborted) return requeueAfter(0);

  const conditions = [...pass.conditions.values()];
  const summary = conditions.length > 0 ? [summarize(conditions)] : [];
  (draft.object.status ??= {}).observedGeneration = draft.generation;
  await writeStatus(context, draft, [
    ...conditions,
    ...summary,
    { type: 'Paused', status: 'False', reason: 'NotPaused' },
  ]);

  const delayMs = pass.retryAt === undefined ? undefined : Math.max(0, pass.retryAt - Date.now());
  if (pass.errors.length > 0) return failed(pass.errors[0], delayMs);
  return delayMs === undefined ? done : requeueAfter(delayMs);
}

async function writeStatus(
  context: ControllerContext,
  draft: Draft<ManagedObject>,
  updates: ConditionUpdate[],
): Promise<void> {
  const status = (draft.object.status ??= {});
  const before = status.conditions ?? [];
  status.conditions = mergeConditions(before, updates, draft.generation);
  await draft.saveStatus();

  const reported = new Set(before.map(({ message }) => message));
  for (const { severity, reason, message } of status.conditions) {
    if (!reason || !message || severity === 'Info' || reported.has(message)) continue;
    reported.add(message);
    context.manager.events.record(draft.object, 'Warning', reason, message);
  }
}
