import { features } from '../../cloud/declarations/features.ts';
import type { Grant, Setup } from '../../cloud/declarations/grants.ts';
import { groupBy } from '../../cloud/lists.ts';
import { grantsOf } from '../shared/declarations.ts';

/** What the manager needs for the features that are turned on, by the name of the managed policy that holds it. */
export function controllerGrants(setup: Setup): Record<string, Grant[]> {
  const turnedOn = features.filter(
    ({ gates = [], flag }) => gates.every((gate) => setup.gates[gate]) && (flag?.isGiven(setup) ?? true),
  );
  const byPolicy = [...groupBy(turnedOn, ({ policy }) => policy)];
  return Object.fromEntries(byPolicy.map(([policy, held]) => [policy, grantsOf(held, setup)]));
}
