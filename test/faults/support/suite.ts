import { expect } from 'vitest';
import type { Sandbox } from '../../../sandbox/sandbox.ts';
import { type Harness, useSandbox } from '../../envtest/support/harness.ts';
import type { FaultScenario } from './scenarios.ts';
import { type Outcome, Run } from './run.ts';
import { pick, type PlannedFault } from './writes.ts';

export const modes = ['fail', 'lose', 'kill'] as const;
export type Mode = (typeof modes)[number];

const waits = ['natPending', 'natDeleting', 'balancerProvisioning', 'instancePending', 'instanceShuttingDown'];
const eksWaits = ['eksCreating', 'eksDeleting', 'eksUpdating', 'eksNodesCreating', 'eksNodesDeleting'];

/** A sandbox with lag, quotas and short waits, whose first manager only serves the webhooks. */
export function useFaultSandbox(): Harness {
  const aws = { lag: 600, quotas: true, ...Object.fromEntries([...waits, ...eksWaits].map((wait) => [wait, 400])) };
  return useSandbox({
    aws,
    manager: { flags: ['--namespace=capa-system', '--feature-gates=EKSFargate=true,EKSEnableIAM=true'] },
  });
}

const references = new Map<FaultScenario, Promise<Outcome>>();

/** The scenario without faults, run once for each file. */
export function referenceOf(sandbox: Sandbox, scenario: FaultScenario): Promise<Outcome> {
  if (!references.has(scenario)) references.set(scenario, Run.execute(sandbox, scenario));
  return references.get(scenario)!;
}

/** The distinct writes of a scenario without faults, narrowed by FAULT_WRITE. */
export async function writesOf(sandbox: Sandbox, scenario: FaultScenario): Promise<string[]> {
  const names = [...(await referenceOf(sandbox, scenario)).writes.keys()].sort();
  return names.filter((name) => (scenario.writes?.test(name) ?? true) && name.includes(process.env.FAULT_WRITE ?? ''));
}

function effectOf(mode: Mode, run: Run): PlannedFault['effect'] {
  return { fail: 'fail' as const, lose: () => undefined, kill: () => run.replicas[0].manager.kill() }[mode];
}

/** Runs the scenario once with these faults. Resolves to the writes whose fault was not injected. */
async function injectOnce(
  sandbox: Sandbox,
  scenario: FaultScenario,
  faults: [string, Mode][],
  first: boolean,
): Promise<string[]> {
  const reference = await referenceOf(sandbox, scenario);
  const after = (name: string, mode: Mode): number => (first ? 0 : pick(reference.writes.get(name)!, name, mode));
  const plan = (run: Run) =>
    new Map(faults.map(([name, mode]) => [name, { after: after(name, mode), effect: effectOf(mode, run) }]));
  return (await Run.execute(sandbox, scenario, { reference, plan })).missed;
}

/**
 * Injects each fault once, and fails if one never was. Timing and other faults can make a write rarer than it was
 * without faults, so a fault that was missed gets further runs, which inject it at the write's first occurrence.
 */
export async function injectAll(sandbox: Sandbox, scenario: FaultScenario, faults: [string, Mode][]): Promise<void> {
  expect(faults, 'faults to inject').not.toEqual([]);
  let left = faults;
  for (let round = 0; round < 3 && left.length > 0; round++) {
    const missed = await injectOnce(sandbox, scenario, left, round > 0);
    left = left.filter(([name]) => missed.includes(name));
    console.info(
      `${scenario.name}: injected ${faults.length - left.length} of ${faults.length} faults; left: ${missed}`,
    );
  }
  expect(left, 'faults that were never injected').toEqual([]);
}
