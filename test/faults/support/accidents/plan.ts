import type { Sandbox } from '../../../../sandbox/sandbox.ts';
import type { FaultScenario } from '../scenarios.ts';
import { type Outcome, Run } from '../run.ts';
import { referenceOf } from '../suite.ts';
import { pick, type Stage } from '../writes.ts';
import { copiedToKind, copiedToNamespace, copiedToShard } from './copies.ts';
import { lost, restored, rolledBack, wipedPastWebhooks } from './losses.ts';
import { openWayPastWebhooks } from './objects.ts';
import type { Accident, Moment } from './scene.ts';
import type { Planned } from './schedule.ts';
import { untagged } from './tags.ts';
import { replaced, wiped } from './updates.ts';

/** The accidents that share a run. Tags are removed in a run of their own, since they are what a lost object goes by. */
export const families: Record<string, Accident[]> = {
  'updates and copies': [replaced, wiped, copiedToNamespace, copiedToKind, copiedToShard],
  restores: [restored, rolledBack],
  losses: [wipedPastWebhooks, lost],
  'removed tags': [untagged],
};
export const moments: Moment[] = ['create', 'settled', 'edit', 'delete'];

/** Leaves enough writes for the other accidents of the stage, and for a run that needs fewer. */
const usableShare = 0.7;

function place(scenario: FaultScenario, { writes }: Outcome, accident: Accident, moment: Moment): Planned {
  const choose = (limit: number): number => pick(limit, scenario.name, accident.name, moment);
  if (moment === 'settled') return { accident, stage: (['create', 'edit'] as Stage[])[choose(2)], after: Infinity };
  const toAws = [...writes].filter(([name]) => new RegExp(`^${moment} \\w+:`).test(name));
  const count = toAws.reduce((sum, [, each]) => sum + each, 0);
  return { accident, stage: moment, after: choose(Math.ceil(count * usableShare)) };
}

let wayPastWebhooks: Promise<void> | undefined;

/** Runs the scenario with each of these accidents at its moment. */
export async function runWithAccidents(
  sandbox: Sandbox,
  scenario: FaultScenario,
  cases: [Accident, Moment][],
): Promise<void> {
  await (wayPastWebhooks ??= openWayPastWebhooks(sandbox));
  const reference = await referenceOf(sandbox, scenario);
  await Run.execute(sandbox, scenario, {
    reference,
    accidents: cases.map((each) => place(scenario, reference, ...each)),
  });
}
