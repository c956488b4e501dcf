import type { Call } from '../../../../sandbox/gateway/calls.ts';
import type { Resource } from '../../../../sandbox/gateway/inventory.ts';
import type { KubeObject } from '../../../../sandbox/kube/client.ts';
import type { Replica } from '../replica.ts';
import type { Tenant } from '../tenant.ts';
import type { Stage } from '../writes.ts';

/** In the middle of a stage, or after the create or the edit has ended. */
export type Moment = Stage | 'settled';

/** What a run lets an accident do. */
export interface Site {
  tenant: Tenant;
  replicas: Replica[];
  /** Starts a manager for another shard of the same account. */
  startShard(shard: string): Promise<Replica>;
  /** Those of the scenario, without the bystanders'. */
  resources(): Promise<Resource[]>;
  /** The manager's calls that took effect. */
  calls(): Call[];
  /** Waits until the manager has stopped writing, and AWS shows all that it has made. */
  quiet(): Promise<void>;
  /** Runs `work`, which brings back a half-deleted cluster, and expects none of its resources twice. */
  rebuild(work: () => Promise<void>): Promise<void>;
}

/** One accident's view of the run. While it lasts, the scenario waits, and so do the replies to the manager's AWS writes. */
export interface Scene {
  site: Site;
  tenant: Tenant;
  moment: Moment;
  /** The namespace's objects as they were at each earlier AWS write. */
  backups: { stage: Stage; objects: KubeObject[] }[];
  /** The seed's choice. */
  oneOf<Item>(items: Item[], ...question: unknown[]): Item;
  /** Adds to the report of a failed run. */
  note(detail: string): void;
  /** Lets the manager go on before the accident is over. */
  releaseReplies(): void;
}

export interface Accident {
  name: string;
  /** If not, it is put off until the next write. */
  isPossible?(site: Site): boolean | Promise<boolean>;
  happen(scene: Scene): Promise<void>;
}
