import type { Condition } from '../../api/conditions.ts';
import type { ConditionUpdate } from '../../cloud/engine/report.ts';
import type { ManagedObject } from './draft.ts';

const worstFirst = ['Error', 'Warning', 'Info', undefined];
const maxMessageLength = 2000;

/** `Ready`, from the worst of the given conditions. An unfinished deletion says more than a finished one. */
export function summarize(updates: ConditionUpdate[]): ConditionUpdate {
  const rank = ({ severity, reason }: ConditionUpdate): number =>
    reason === 'Deleted' ? worstFirst.length : worstFirst.indexOf(severity);
  const [worst] = updates
    .filter(({ status, optional }) => status === 'False' && !optional)
    .sort((a, b) => rank(a) - rank(b));
  return { ...(worst ?? { status: 'True' }), type: 'Ready' };
}

/** `Ready` comes first and the rest by name, as Cluster API orders them. */
export function mergeConditions(
  existing: Condition[],
  updates: ConditionUpdate[],
  generation: number | undefined,
): Condition[] {
  const byType = new Map(existing.map((condition) => [condition.type, condition]));
  const now = new Date().toISOString().replace(/\.\d+Z$/, 'Z');
  for (const { type, status, reason, severity, message } of updates) {
    const previous = byType.get(type);
    byType.set(type, {
      type,
      status,
      reason,
      severity,
      message: message?.slice(0, maxMessageLength) || undefined,
      lastTransitionTime: previous?.status === status ? previous.lastTransitionTime : now,
      observedGeneration: generation,
    });
  }
  const order = ({ type }: Condition): string => (type === 'Ready' ? '' : type);
  return [...byType.values()].sort((a, b) => (order(a) < order(b) ? -1 : 1));
}

/** For conditions that nothing sets any more, which would otherwise keep their last value for ever. */
export function dropConditions({ status }: Pick<ManagedObject, 'status'>, types: string[]): void {
  if (status?.conditions) status.conditions = status.conditions.filter(({ type }) => !types.includes(type));
}
