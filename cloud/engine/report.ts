import type { ConditionSpec, Resource } from './resource.ts';
import type { Goal, StepResult } from './step.ts';

export interface ConditionUpdate {
  type: string;
  status: 'True' | 'False';
  reason?: string;
  message?: string;
  severity?: 'Info' | 'Warning' | 'Error';
  optional?: boolean;
}

export type Failure = Extract<StepResult, { state: 'failed' }>;

const worstFirst: StepResult['state'][] = ['failed', 'blocked', 'waiting', 'planned', 'skipped', 'done'];

/** How each resource of a graph fared in one run. */
export class Report {
  readonly #direction: Goal['direction'];
  readonly #results: Map<Resource, StepResult>;
  readonly #outputs: Map<Resource, unknown>;

  constructor(direction: Goal['direction'], results: Map<Resource, StepResult>, outputs: Map<Resource, unknown>) {
    this.#direction = direction;
    this.#results = results;
    this.#outputs = outputs;
  }

  /** Undefined where the resource did not get far enough: keep what status said before. */
  output<Output>(resource: Resource<Output>): Output | undefined {
    return this.#outputs.get(resource) as Output | undefined;
  }

  isDone(resource: Resource): boolean {
    return this.#results.get(resource)?.state === 'done';
  }

  /** Everything has converged, optional features aside; after a teardown, everything is gone. */
  get complete(): boolean {
    const excused = (resource: Resource): boolean => this.#direction === 'converge' && !!resource.condition.optional;
    return [...this.#results].every(([resource, { state }]) => state === 'done' || excused(resource));
  }

  /** When the soonest waiting or failed step wants to run again. */
  get retryAt(): number | undefined {
    const times = [...this.#results.values()].flatMap((result) => ('retryAt' in result ? [result.retryAt] : []));
    return times.length > 0 ? Math.min(...times) : undefined;
  }

  /** What failed in this run, leaving out steps that are only sitting out their backoff. */
  get failures(): Failure[] {
    return [...this.#results.values()]
      .filter((result) => result.state === 'failed')
      .filter(({ repeated }) => !repeated);
  }

  /** Every resource that has something to do in this direction, with its result. */
  get steps(): ReadonlyMap<Resource, StepResult> {
    return this.#results;
  }

  /** One per type, from the worst of its resources. A type whose resources were skipped is left as it was. */
  get conditions(): ConditionUpdate[] {
    const worst = new Map<string, [ConditionSpec, StepResult]>();
    for (const [{ condition }, result] of this.#results) {
      const other = worst.get(condition.type)?.[1];
      const isWorse = !other || worstFirst.indexOf(result.state) < worstFirst.indexOf(other.state);
      if (isWorse) worst.set(condition.type, [condition, result]);
    }
    return [...worst.values()].flatMap(([spec, result]) => {
      const fields = this.#describe(spec, result);
      return fields ? [{ type: spec.type, optional: spec.optional, ...fields }] : [];
    });
  }

  #describe(spec: ConditionSpec, result: StepResult): Omit<ConditionUpdate, 'type'> | undefined {
    const removing = this.#direction === 'remove';
    switch (result.state) {
      case 'done':
        return removing ? { status: 'False', reason: 'Deleted', severity: 'Info' } : { status: 'True' };
      case 'waiting': {
        const reason = result.reason ?? (removing ? 'Deleting' : (spec.waitingReason ?? 'Provisioning'));
        return { status: 'False', reason, message: result.message, severity: result.severity ?? 'Info' };
      }
      case 'blocked':
      case 'failed': {
        const reason = result.reason ?? (removing ? 'DeletingFailed' : spec.failedReason);
        const severity = (result.state === 'blocked' && result.severity) || 'Warning';
        return { status: 'False', reason, message: result.message, severity };
      }
      default:
        return undefined;
    }
  }
}
