import { managedByAnnotation } from '../../api/annotations.ts';
import type { Change } from '../../cloud/engine/change.ts';
import { waitingForDependency } from '../../cloud/engine/report.ts';
import { hasAnnotation } from '../../controllers/framework/metadata.ts';
import type { PassResult } from '../../controllers/options.ts';
import { WriteRefused } from '../../runtime/errors.ts';
import type { KubeObject } from '../../runtime/objects.ts';
import type { Rehearsed } from './rehearsal.ts';

export interface ObjectName {
  kind: string;
  namespace: string;
  name: string;
}

/** What one object's controller would do now. */
export interface ObjectPlan extends ObjectName {
  changes: { action: Change['kind']; step: string; summary: string }[];
  /** Steps that cannot be looked at before an earlier one is done. They may hold further changes. */
  later: string[];
  waiting: string[];
  /** What stops the object. */
  problems: string[];
  /** What stops only an optional feature. */
  warnings: string[];
  /** Why the object was not planned. */
  skipped?: string;
}

export function nameOf({ kind = '', metadata: { namespace = '', name } }: KubeObject): ObjectName {
  return { kind, namespace, name };
}

function whySkipped({ object, hasController }: Rehearsed): string {
  if (!hasController) return 'its feature gate is off';
  if (hasAnnotation(object, managedByAnnotation)) return 'it is managed externally';
  return object.metadata.ownerReferences?.length
    ? 'it or its Cluster is paused, being moved or gone'
    : 'no Cluster, Machine or MachinePool refers to it';
}

function findingsOf(pass: PassResult): Omit<ObjectPlan, keyof ObjectName> {
  const steps = pass.reports.flatMap((report) => [...report.steps]);
  const planned = steps.flatMap(([{ id: step }, result]) =>
    result.state === 'planned' ? result.changes.map(({ kind: action, summary }) => ({ action, step, summary })) : [],
  );
  // A drain is not an engine step. In a dry run it shows as the first write that the read-only client refused.
  const refused = pass.errors.filter((error) => error instanceof WriteRefused);
  const unmet = pass.conditions
    .values()
    .filter(
      ({ status, reason, message }) =>
        status === 'False' &&
        reason !== waitingForDependency &&
        !refused.some((error) => message?.includes(error.message)),
    );
  const messages = (conditions: typeof unmet): string[] => [
    ...new Set(conditions.flatMap(({ message }) => message ?? [])),
  ];
  const faults = unmet.filter(({ severity }) => severity !== 'Info');
  return {
    changes: [
      ...planned,
      ...refused.map(({ request }) => ({
        action: 'update' as const,
        step: 'workload',
        summary: `${request} in the workload cluster`,
      })),
    ],
    later: steps.filter(([, { state }]) => state === 'skipped').map(([{ id }]) => id),
    waiting: messages(unmet.filter(({ severity }) => severity === 'Info')),
    problems: messages(faults.filter(({ optional }) => !optional)),
    warnings: messages(faults.filter(({ optional }) => optional)),
  };
}

export function planOf(rehearsed: Rehearsed): ObjectPlan {
  const { object, pass } = rehearsed;
  if (pass) return { ...nameOf(object), ...findingsOf(pass) };
  return {
    ...nameOf(object),
    changes: [],
    later: [],
    waiting: [],
    problems: [],
    warnings: [],
    skipped: whySkipped(rehearsed),
  };
}
