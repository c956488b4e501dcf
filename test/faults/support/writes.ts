import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Call } from '../../../sandbox/gateway/calls.ts';
import { ignoring, type Kube } from '../../../sandbox/kube/client.ts';
import type { KubeRequest } from './kube-proxy.ts';

export const seed = process.env.FAULT_SEED ?? '1';

/** A number below `limit` that depends only on the seed and the question, so not on the order of events. */
export function pick(limit: number, ...question: unknown[]): number {
  return (
    createHash('sha256')
      .update(JSON.stringify([seed, question]))
      .digest()
      .readUInt32BE() % limit
  );
}

export type Stage = 'create' | 'edit' | 'delete';

/** Such as `edit ec2:CreateTags`. */
export function awsWriteName(stage: Stage, { service, action, params }: Call): string {
  return `${stage} ${service}:${action}${Number(params.MaxCount) > 1 ? ' shared' : ''}`;
}

/** Such as `kube awsmachines status`. An update is named for the weightiest part that it changes. */
export async function kubeWriteName(kube: Kube, { method, path, body }: KubeRequest): Promise<string> {
  const [resource, , subresource] = path.replace(/^.*?\/namespaces\/[^/]+\//, '').split('/');
  if (subresource || method !== 'PUT') return `kube ${resource} ${subresource ?? method.toLowerCase()}`;
  const wanted = JSON.parse(body);
  const live = JSON.parse((await kube.send('GET', path).catch(ignoring(404))) ?? body);
  const growth = (wanted.metadata.finalizers?.length ?? 0) - (live.metadata.finalizers?.length ?? 0);
  if (growth !== 0) return `kube ${resource} ${growth > 0 ? 'add-finalizer' : 'remove-finalizer'}`;
  return `kube ${resource} ${isDeepStrictEqual(wanted.spec, live.spec) ? 'metadata' : 'spec'}`;
}

const nodeEdits = { cordon: '"unschedulable"', release: 'null', hold: 'scale-down-disabled' };

/** Such as `edit workload put configmaps/aws-auth`. Nodes, pods and ENIConfigs go by their kind alone. */
export function workloadWriteName(stage: Stage, { method, path, body }: KubeRequest): string {
  const [resource, named, subresource] = path
    .replace(/^\/(api|apis\/[^/]+)\/[^/]+\/(namespaces\/[^/]+\/)?/, '')
    .split('/');
  const edit =
    resource === 'nodes' ? Object.entries(nodeEdits).find(([, mark]) => body.includes(mark))?.[0] : undefined;
  const name = ['nodes', 'pods', 'eniconfigs'].includes(resource) ? '' : `/${named ?? JSON.parse(body).metadata.name}`;
  return `${stage} workload ${subresource ?? edit ?? method.toLowerCase()} ${resource}${name}`;
}

export interface PlannedFault {
  /** How many of these writes pass untouched first. */
  after: number;
  /** The write is refused and has no effect, or it takes effect and its reply is lost once this has run. */
  effect: 'fail' | (() => unknown);
}

/** Counts a run's writes by name, and injects each planned fault once. */
export class FaultInjector {
  readonly counts = new Map<string, number>();
  readonly injected: string[] = [];
  readonly #arrivals = new Map<string, number>();
  readonly #pending: Map<string, PlannedFault>;

  constructor(plan: Map<string, PlannedFault>) {
    this.#pending = new Map(plan);
  }

  get missed(): string[] {
    return [...this.#pending.keys()];
  }

  /** `proceed` tells whether the write took effect. Resolves to false if the reply must be lost. */
  async pass(name: string, proceed: () => Promise<boolean>, refusal: () => Error): Promise<boolean> {
    // By arrival, since writes that run side by side would all see the same count of finished ones.
    const earlier = this.#arrivals.get(name) ?? 0;
    this.#arrivals.set(name, earlier + 1);
    if (this.#due(name, earlier) === 'fail') {
      this.#take(name);
      throw refusal();
    }
    if (!(await proceed())) return true;
    this.counts.set(name, (this.counts.get(name) ?? 0) + 1);
    const effect = this.#due(name, earlier);
    if (typeof effect !== 'function') return true;
    this.#take(name);
    await effect();
    return false;
  }

  #due(name: string, earlier: number): PlannedFault['effect'] | undefined {
    const fault = this.#pending.get(name);
    return fault && earlier >= fault.after ? fault.effect : undefined;
  }

  #take(name: string): void {
    this.#pending.delete(name);
    this.injected.push(name);
  }
}
