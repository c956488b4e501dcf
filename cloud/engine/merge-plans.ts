import type { Plan } from './resource.ts';

/** One plan for a resource of several parts, such as a subnet per zone. It has an output once every part has one. */
export function mergePlans<Output>(plans: Plan<Output>[]): Plan<Output[]> & Required<Pick<Plan, 'changes'>> {
  const outputs = plans.map(({ output }) => output).filter((output) => output !== undefined);
  return {
    output: outputs.length === plans.length ? outputs : undefined,
    changes: plans.flatMap(({ changes = [] }) => changes),
    notes: plans.flatMap(({ notes = [] }) => notes),
    waiting: plans.find(({ waiting }) => waiting)?.waiting,
    blocked: plans.find(({ blocked }) => blocked)?.blocked,
  };
}
