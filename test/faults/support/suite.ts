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

/** Lives the life with each of these writes struck once, and gives those whose turn never came. */
export async function strike(sandbox: Sandbox, life: Life, faults: [string, Mode][], first = false): Promise<string[]> {
  const reference = await referenceOf(sandbox, life);
  const after = (name: string, mode: Mode): number => (first ? 0 : pick(reference.writes.get(name)!, name, mode));
  const plan = (run: Run) =>
    new Map(faults.map(([name, mode]) => [name, { after: after(name, mode), effect: effectOf(mode, run) }]));
  return (await Run.live(sandbox, life, { reference, plan })).missed;
}

/** Timing and other faults can make a write rarer than it was, so one that was missed is then struck at first sight. */
export async function strikeAll(sandbox: Sandbox, life: Life, names: string[], mode: Mode): Promise<void> {
  let left = names;
  for (let round = 0; round < 3 && left.length > 0; round++) {
    left = await strike(
      sandbox,
      life,
      left.map((name) => [name, mode]),
      round > 0,
    );
    console.info(
      `${life.name}, ${mode}: struck ${names.length - left.length} of ${names.length} writes; left: ${left}`,
    );
  }
  expect(left, 'writes that were never struck').toEqual([]);
}
