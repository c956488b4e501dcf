// EKS runs one update of a node group at a time, and a failed one leaves the group ACTIVE, as if nothing had happened.
import {
  type Nodegroup,
  type Update,
  UpdateNodegroupConfigCommand,
  UpdateNodegroupVersionCommand,
} from '@aws-sdk/client-eks';
import * as z from 'zod/mini';
import type { Aws } from '../account/aws.ts';
import { digest } from '../digests.ts';
import { keyed, update, type Change } from '../engine/change.ts';
import { type ConditionSpec, type Plan, type Resource, resource } from '../engine/resource.ts';
import { json } from '../journal/codecs.ts';
import { entry, type Entry, note } from '../journal/entry.ts';
import type { ComputeScope } from './compute.ts';
import { keyIn, updateById } from './lookups.ts';
import { configUpdate, sizeConflict, type WantedConfig } from './nodegroup-config.ts';
import { versionPlan, type WantedVersion } from './nodegroup-version.ts';
import { nodegroups, scalingGroupOf } from './nodegroup.ts';
import { describeFailure, eks, eksPollMs } from './service.ts';

export interface UpdateScope extends ComputeScope {
  consistencyWindowMs: number;
}

/** The last update of one kind, until it has had its effect. */
interface Attempt {
  /** The digest of its request. */
  request: string;
  id?: string;
  /** When it was sent or, with `error`, seen to have failed. */
  at: number;
  /** The group has shown it as under way. */
  started?: boolean;
  error?: string;
  failures: number;
  /** The launch template version that it moves to. */
  template?: number;
}

interface Wish {
  blocked?: Plan['blocked'];
  update?: { summary: string; request: object; template?: number; send(aws: Aws): Promise<{ update?: Update }> };
}

interface Observed {
  group: Nodegroup | undefined;
  wish: Wish;
  outcome: Update | 'denied' | undefined;
  now: number;
}

const configCondition = {
  type: 'EKSNodegroupConfigured',
  failedReason: 'UpdateFailed',
  waitingReason: 'Updating',
};
export const versionCondition = { ...configCondition, type: 'EKSNodegroupUpToDate' };

const maybeText = z.optional(z.string());
const attemptCodec = json<Attempt>(
  z.object({
    request: z.string(),
    id: maybeText,
    at: z.number(),
    started: z.optional(z.boolean()),
    error: maybeText,
    failures: z.number(),
    template: z.optional(z.number()),
  }),
);
const entries = { config: entry('update/config', attemptCodec), version: entry('update/version', attemptCodec) };
/** How long a group may stay ACTIVE after EKS has accepted an update. */
const statusLagMs = 60_000;
/** A failed update has already disturbed nodes, so the same one is repeated slowly. */
const retryMs = { first: 300_000, slowest: 3_600_000 };

export function configResource(scope: UpdateScope, wanted: WantedConfig): Resource<undefined> {
  return updateResource(scope, entries.config, configCondition, async (aws, group) => {
    const scalingGroup = wanted.externallyScaled ? await scalingGroupOf(aws, group) : undefined;
    const request = configUpdate(wanted, group, scalingGroup?.DesiredCapacity);
    if (!request) return { blocked: sizeConflict(wanted) };
    const command = new UpdateNodegroupConfigCommand({ ...target(scope), ...request });
    const summary = `update the ${Object.keys(request).join(', ')} of node group ${scope.name}`;
    return { update: { summary, request, send: (view) => view.send(eks, command) } };
  });
}

export function versionResource(scope: UpdateScope, wanted: WantedVersion): Resource<undefined> {
  return updateResource(scope, entries.version, versionCondition, (_, group) => {
    const { update: request, blocked } = versionPlan(wanted, group);
    if (!request) return { blocked };
    const { version, releaseVersion, launchTemplate } = request;
    const goals = [
      version && `Kubernetes ${version}`,
      releaseVersion && `release ${releaseVersion}`,
      launchTemplate && `launch template version ${launchTemplate.version}`,
    ];
    const summary = `move node group ${scope.name} to ${goals.filter(Boolean).join(' and ')}`;
    const command = new UpdateNodegroupVersionCommand({ ...target(scope), ...request });
    return {
      update: { summary, request, template: wanted.template?.version, send: (view) => view.send(eks, command) },
    };
  });
}

/** The launch template versions that the group runs or is moving to. */
export async function templateVersionsInUse(aws: Aws, scope: ComputeScope): Promise<(number | undefined)[]> {
  const group = await nodegroups.read(aws, scope);
  return [Number(group?.launchTemplate?.version), scope.journal.get(entries.version)?.template];
}

function target({ clusterName, name }: ComputeScope): { clusterName: string; nodegroupName: string } {
  return { clusterName, nodegroupName: name };
}

function updateResource(
  scope: UpdateScope,
  record: Entry<Attempt>,
  condition: ConditionSpec,
  wishFor: (aws: Aws, group: Nodegroup) => Wish | Promise<Wish>,
): Resource<undefined> {
  return resource({
    id: record.key,
    condition,
    async observe(aws): Promise<Observed> {
      const group = await nodegroups.read(aws, scope);
      const attempt = scope.journal.get(record);
      const mayHaveEnded = attempt?.id && !attempt.error && group?.status !== 'UPDATING';
      const key = keyIn(scope.clusterName, attempt?.id ?? '', scope.name);
      const outcome = mayHaveEnded ? await aws.read(updateById, key) : undefined;
      return { group, wish: group ? await wishFor(aws, group) : {}, outcome, now: Date.now() };
    },
    diff: (observed) => follow(scope, record, observed) ?? next(scope, record, observed),
  });
}

function busy({ name }: ComputeScope): Plan {
  return { waiting: { why: `EKS is updating node group ${name}`, everyMs: eksPollMs } };
}

/** The plan while our own last update has not been seen to end. */
function follow(scope: UpdateScope, record: Entry<Attempt>, { group, wish, outcome, now }: Observed): Plan | undefined {
  const attempt = scope.journal.get(record);
  if (!attempt || attempt.error || !group) return undefined;
  const noting = (fields: Partial<Attempt>): Plan['notes'] => [note(record, { ...attempt, ...fields })];
  if (group.status === 'UPDATING') return { ...busy(scope), notes: noting({ started: true }) };
  const known = typeof outcome === 'object' ? outcome : undefined;
  if (known?.status === 'InProgress') return busy(scope);
  if (!wish.update || digest(wish.update.request) !== attempt.request) return undefined;

  // The group may have been read just before the update ended, so look again before repeating it.
  if (known?.status === 'Successful') return { ...busy(scope), notes: [note(record, undefined)] };
  const mayLag = !attempt.started && now < attempt.at + Math.min(statusLagMs, scope.consistencyWindowMs);
  if (!known && mayLag) return busy(scope);
  const error = errorOf(group, known);
  return { notes: noting({ error, at: now, failures: attempt.failures + 1 }), ...failed(wish.update.summary, error) };
}

function errorOf({ health }: Nodegroup, outcome: Update | undefined): string {
  if (!outcome && !health?.issues?.length)
    return 'the update ended without effect; allow eks:DescribeUpdate to see why';
  return describeFailure(outcome, health?.issues);
}

function failed(summary: string, error: string): Plan {
  return {
    blocked: {
      why: `EKS failed to ${summary}, which is tried again later, or at once when the spec changes: ${error}`,
    },
  };
}

function next(scope: UpdateScope, record: Entry<Attempt>, { group, wish, now }: Observed): Plan {
  if (!wish.update) return { notes: [note(record, undefined)], blocked: wish.blocked };
  const { summary, request } = wish.update;
  const last = scope.journal.get(record);
  const { error, at = 0, failures = 0 } = last?.request === digest(request) ? last : {};
  if (error && now < at + Math.min(retryMs.slowest, retryMs.first * 2 ** (failures - 1))) return failed(summary, error);

  const other = scope.journal.get(record === entries.config ? entries.version : entries.config);
  const isIdle = group?.status === 'ACTIVE' || group?.status === 'DEGRADED';
  if (!isIdle || (other && !other.error)) return { ...busy(scope), notes: error ? [] : [note(record, undefined)] };
  return {
    notes: [note(record, undefined)],
    changes: [start(scope, record, wish.update, failures)],
    rolls: record === entries.version,
  };
}

function start(
  { journal }: UpdateScope,
  record: Entry<Attempt>,
  wished: NonNullable<Wish['update']>,
  failures: number,
): Change {
  return update(
    wished.summary,
    keyed([wished.request], async (aws) => {
      const id = (await wished.send(aws)).update?.id;
      const attempt: Attempt = {
        request: digest(wished.request),
        id,
        at: Date.now(),
        failures,
        template: wished.template,
      };
      journal.set(record, attempt);
    }),
  );
}
