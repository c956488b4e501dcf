import { Report } from './report.ts';
import type { Resource } from './resource.ts';
import { type EngineContext, Step, type StepResult } from './step.ts';

/** The resources and all that they need, each after what it needs. */
function inOrder(resources: Resource[]): Resource[] {
  const ordered = new Map<string, Resource>();
  const visit = (resource: Resource): void => {
    const known = ordered.get(resource.id);
    if (known === resource) return;
    if (known) throw new Error(`two resources have the id ${resource.id}`);
    Object.values(resource.needs ?? {}).forEach(visit);
    ordered.set(resource.id, resource);
  };
  resources.forEach(visit);
  return [...ordered.values()];
}

/** Runs every resource as soon as those that it needs have given their output or are done. */
export async function converge(resources: Resource[], context: EngineContext): Promise<Report> {
  const outputs = new Map<Resource, unknown>();
  const usable = new Map<Resource, Promise<boolean>>();

  async function run(resource: Resource, onOutput: () => void): Promise<StepResult> {
    const needs = Object.entries(resource.needs ?? {});
    for (const [, need] of needs) if (!(await usable.get(need))) return { state: 'skipped' };
    if (!resource.diff) return { state: 'done' };
    const inputs = Object.fromEntries(needs.map(([name, need]) => [name, outputs.get(need)]));
    const publish = (output: unknown): void => {
      outputs.set(resource, output);
      onOutput();
    };
    const plan = (observed: unknown): object => resource.diff?.(observed, inputs) ?? {};
    return new Step(resource, { direction: 'converge', inputs, plan, publish }, context).run();
  }

  const results = inOrder(resources).map(async (resource) => {
    let settle: (isUsable: boolean) => void = () => undefined;
    usable.set(resource, new Promise((resolve) => (settle = resolve)));
    const result = await run(resource, () => settle(true));
    settle(result.state === 'done');
    return [resource, result] as const;
  });
  const finished = await Promise.all(results);
  return new Report('converge', new Map(finished.filter(([resource]) => resource.diff !== undefined)), outputs);
}

/** Removes every resource as soon as all that need it are gone. */
export async function teardown(resources: Resource[], context: EngineContext): Promise<Report> {
  const results = new Map<Resource, Promise<StepResult>>();

  async function run(resource: Resource, dependants: Promise<StepResult>[]): Promise<StepResult> {
    const gone = ({ state }: StepResult): boolean => state === 'done' || state === 'planned';
    if (!(await Promise.all(dependants)).every(gone)) return { state: 'skipped' };
    if (!resource.remove) return { state: 'done' };
    const plan = (observed: unknown): object => resource.remove?.(observed) ?? {};
    return new Step(resource, { direction: 'remove', inputs: {}, plan, publish: () => undefined }, context).run();
  }

  for (const resource of inOrder(resources).reverse()) {
    const dependants = [...results].filter(([other]) => Object.values(other.needs ?? {}).includes(resource));
    results.set(
      resource,
      run(
        resource,
        dependants.map(([, result]) => result),
      ),
    );
  }
  const finished = await Promise.all([...results].map(async ([resource, result]) => [resource, await result] as const));
  return new Report('remove', new Map(finished.filter(([resource]) => resource.remove !== undefined)), new Map());
}
