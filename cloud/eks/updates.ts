import type { Cluster, OidcIdentityProviderConfig, Update } from '@aws-sdk/client-eks';
import type { Aws } from '../account/aws.ts';
import { isAwsError, unless } from '../account/errors.ts';
import { keyed, update, type Change } from '../engine/change.ts';
import { type Plan, type Resource, resource } from '../engine/resource.ts';
import { entryFamily, note } from '../journal/entry.ts';
import { findIdentityProvider, identityProviderUpdate } from './identity-provider.ts';
import { isRecent, retryAdvice, type Try, tryCodec } from './last-try.ts';
import { clusterByName, keyIn, updateById } from './lookups.ts';
import { principalsWithoutEntry } from './node-entries.ts';
import type { EksScope } from './scope.ts';
import { describeFailure, eksPollMs } from './service.ts';
import { authenticationModeOf } from './settings.ts';
import { minorOf } from './versions.ts';
import {
  authenticationModeKind,
  type ClusterUpdate,
  endpointAccessUpdate,
  endpointEntry,
  setsEndpointAccess,
  wantedUpdates,
} from './wanted-updates.ts';

export const updatesCondition = {
  type: 'EKSControlPlaneUpToDate',
  failedReason: 'UpdateFailed',
  waitingReason: 'Updating',
};
export const versionAheadReason = 'VersionAhead';

/** By the kind of update: the last one that was sent. */
const tryEntries = entryFamily('update/*', tryCodec);

interface Observed {
  cluster: Cluster | undefined;
  /** The update that was sent last, while its end has not been seen. */
  open?: { kind: string; sent: Try; outcome: Update | 'denied' | undefined };
  /** Undefined if it could not be read; its own resource says why. */
  provider: { config?: OidcIdentityProviderConfig } | undefined;
  /** Whom the step to the mode API, which cannot be undone, would lock out. */
  lockedOut?: string[];
}

/** Runs the cluster's updates one at a time, each to its real end. Its output is the cluster as last seen. */
export function updatesResource(
  scope: EksScope,
  cluster: Resource<Cluster>,
  nodeProfiles: string[],
): Resource<Cluster> {
  return resource({
    id: 'eks-updates',
    condition: updatesCondition,
    needs: { cluster },
    async observe(aws, inputs): Promise<Observed> {
      const observed = await observe(aws, scope, inputs.cluster);
      const mode = observed.cluster?.accessConfig?.authenticationMode;
      if (mode !== 'API_AND_CONFIG_MAP' || authenticationModeOf(scope.spec) !== 'API') return observed;
      // The entries' own resources say why they cannot be read.
      const lockedOut = await unless(principalsWithoutEntry(aws, scope, nodeProfiles), 'denied', 'invalid');
      return { ...observed, lockedOut: lockedOut ?? ['all principals'] };
    },
    diff(observed): Plan<Cluster> {
      if (!observed.cluster) return { waiting: { why: `EKS cluster ${scope.name} is not found` } };
      const plan = planUpdates(scope, observed.cluster, observed);
      const decidesEndpoint = setsEndpointAccess(scope) || endpointAccessUpdate(scope, observed.cluster);
      const notes = [...(plan.notes ?? []), note(endpointEntry, !!decidesEndpoint)];
      return { ...plan, notes, output: observed.cluster };
    },
  });
}

function triesOf(scope: EksScope): Map<string, Try | undefined> {
  return new Map(scope.journal.names(tryEntries).map((kind) => [kind, scope.journal.get(tryEntries(kind))]));
}

async function observe(aws: Aws, scope: EksScope, known: Cluster | undefined): Promise<Observed> {
  const [kind = '', sent] = [...triesOf(scope)].find(([, each]) => each?.updateId) ?? [];
  const outcome = sent?.blind
    ? 'denied'
    : sent?.updateId && (await aws.read(updateById, keyIn(scope.name, sent.updateId)));
  const open = sent && { kind, sent, outcome: outcome || undefined };
  if (typeof outcome === 'object' && outcome.status === 'InProgress')
    return { cluster: known, open, provider: undefined };
  // Read after the update, so that a finished update's effect is in it.
  const cluster = await aws.read(clusterByName, scope.name);
  return { cluster, open, provider: await unless(findIdentityProvider(aws, scope), 'denied', 'invalid') };
}

function planUpdates(scope: EksScope, cluster: Cluster, { open, provider, lockedOut = [] }: Observed): Plan {
  const wanted = [
    ...wantedUpdates(scope, cluster).filter(({ kind }) => kind !== authenticationModeKind || lockedOut.length === 0),
    ...(provider ? identityProviderUpdate(scope, provider.config) : []),
  ];
  const tries = triesOf(scope);
  if (open) {
    const isUnmet = wanted.some(({ kind, fingerprint }) => kind === open.kind && fingerprint === open.sent.of);
    if (isRunning(scope, cluster, open, isUnmet)) {
      const notes = [note(tryEntries(open.kind), { ...open.sent, blind: open.outcome === 'denied' || undefined })];
      return { notes, ...busy(`EKS is updating cluster ${scope.name} (${open.kind})`) };
    }
    tries.set(open.kind, isUnmet ? { of: open.sent.of, at: Date.now(), error: errorOf(open.outcome) } : undefined);
  }

  const pending = wanted.map((next) => {
    const last = tries.get(next.kind);
    return { next, last: last?.of === next.fingerprint ? last : undefined };
  });
  const notes = [...tries.keys()].map((kind) =>
    note(tryEntries(kind), pending.find(({ next }) => next.kind === kind)?.last),
  );
  if (cluster.status !== 'ACTIVE') return { notes, ...busy(`EKS cluster ${scope.name} is ${cluster.status}`) };

  // What EKS has refused goes last, so that it holds up no other update.
  const due = pending.filter(({ last }) => !(last?.error && isRecent(last)));
  const first = due.find(({ last }) => !last?.refused) ?? due[0];
  if (first) return { notes, changes: [sendUpdate(scope, first.next)] };
  const [failed] = pending;
  if (!failed && lockedOut.length > 0) {
    return { notes, ...busy(`aws-auth stays in use until there are access entries for ${lockedOut.join(', ')}`) };
  }
  const why = failed && `EKS failed to ${failed.next.summary}: ${failed.last?.error}; ${retryAdvice}`;
  return { notes, blocked: why ? { why } : irreconcilable(scope, cluster) };
}

function busy(why: string): Plan {
  return { waiting: { why, everyMs: eksPollMs } };
}

function isRunning(scope: EksScope, cluster: Cluster, open: NonNullable<Observed['open']>, isUnmet: boolean): boolean {
  const status = typeof open.outcome === 'object' ? open.outcome.status : undefined;
  if (status === 'InProgress' || cluster.status === 'UPDATING') return true;
  if (status === 'Failed' || status === 'Cancelled') return false;
  // The cluster may go on saying ACTIVE for a while after it has accepted an update.
  return isUnmet && Date.now() - open.sent.at < scope.consistencyWindowMs;
}

function errorOf(outcome: Update | 'denied' | undefined): string {
  if (outcome === 'denied') return "the update had no effect; allow eks:DescribeUpdate to see EKS's reason";
  if (outcome?.status === 'Successful') return 'the update ended without effect';
  return describeFailure(outcome);
}

function sendUpdate({ journal }: EksScope, next: ClusterUpdate): Change {
  const record = (fields: Partial<Try>): void =>
    journal.set(tryEntries(next.kind), { of: next.fingerprint, at: Date.now(), ...fields });
  return update(
    next.summary,
    keyed([next.kind, next.fingerprint], async (aws) => {
      try {
        record({ updateId: (await next.send(aws)).update?.id });
      } catch (error) {
        if (isAwsError(error, 'invalid', 'denied', 'quota')) record({ refused: true, at: 0 });
        throw error;
      }
    }),
  );
}

/** Differences that no update can remove. */
function irreconcilable({ name, spec }: EksScope, cluster: Cluster): Plan['blocked'] {
  const [actual, wanted] = [cluster.encryptionConfig?.[0]?.provider?.keyArn, spec.encryptionConfig?.provider];
  // An alias cannot be compared with the key that it stands for.
  if (actual?.includes(':key/') && wanted?.includes(':key/') && actual !== wanted) {
    return { why: `EKS cluster ${name} is encrypted with ${actual}, and EKS cannot change the key` };
  }
  if ((minorOf(cluster.version) ?? 0) <= (minorOf(spec.version) ?? Infinity)) return undefined;
  const why = `EKS cluster ${name} runs ${cluster.version}, which is newer than spec.version; raise that to match`;
  return { why, reason: versionAheadReason };
}
