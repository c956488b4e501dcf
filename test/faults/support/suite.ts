import { expect } from 'vitest';
import type { Sandbox } from '../../../sandbox/sandbox.ts';
import { type Harness, useSandbox } from '../../envtest/support/harness.ts';
import type { Life } from './lives.ts';
import { type Outcome, Run } from './run.ts';
import { pick, type Strike } from './writes.ts';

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

const references = new Map<Life, Promise<Outcome>>();

/** The life without faults, lived once for each file. */
export function referenceOf(sandbox: Sandbox, life: Life): Promise<Outcome> {
  if (!references.has(life)) references.set(life, Run.live(sandbox, life));
  return references.get(life)!;
}

/** The distinct writes of a life without faults, narrowed by FAULT_WRITE. */
export async function writesOf(sandbox: Sandbox, life: Life): Promise<string[]> {
  const names = [...(await referenceOf(sandbox, life)).writes.keys()].sort();
  return names.filter((name) => (life.writes?.test(name) ?? true) && name.includes(process.env.FAULT_WRITE ?? ''));
}

function effectOf(mode: Mode, run: Run): Strike['effect'] {
  return { fail: 'fail' as const, lose: () => undefined, kill: () => run.replicas[0].manager.kill() }[mode];
}

/** Runs the scenario once with these faults. Resolves to the writes whose fault was not injected. */
async function strike(sandbox: Sandbox, life: Life, faults: [string, Mode][], first: boolean): Promise<string[]> {
  const reference = await referenceOf(sandbox, life);
  const after = (name: string, mode: Mode): number => (first ? 0 : pick(reference.writes.get(name)!, name, mode));
  const plan = (run: Run) =>
    new Map(faults.map(([name, mode]) => [name, { after: after(name, mode), effect: effectOf(mode, run) }]));
  return (await Run.live(sandbox, life, { reference, plan })).missed;
}

/**
 * Injects each fault once, and fails if one never was. Timing and other faults can make a write rarer than it was
 * without faults, so a fault that was missed gets further runs, which inject it at the write's first occurrence.
 */
export async function strikeAll(sandbox: Sandbox, life: Life, faults: [string, Mode][]): Promise<void> {
  expect(faults, 'faults to inject').not.toEqual([]);
  let left = faults;
  for (let round = 0; round < 3 && left.length > 0; round++) {
    const missed = await strike(sandbox, life, left, round > 0);
    left = left.filter(([name]) => missed.includes(name));
    console.info(`${life.name}: injected ${faults.length - left.length} of ${faults.length} faults; left: ${missed}`);
  }
  expect(left, 'faults that were never injected').toEqual([]);
}
