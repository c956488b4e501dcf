import { createHash, randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { CallOptions, KubeClient } from './client.ts';
import { isConflict } from './errors.ts';
import type { Logger } from './log.ts';
import { type KubeObject, resourceType } from './objects.ts';
import { sleep } from './time.ts';

export interface Lease extends KubeObject {
  spec?: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: string;
    renewTime?: string;
    leaseTransitions?: number;
  };
}

export const leases = resourceType<Lease>('coordination.k8s.io/v1', 'Lease');

export interface ElectionOptions {
  name: string;
  namespace: string;
  /** How long others wait after the last renewal that they saw. */
  leaseDurationMs: number;
  /** How long the leader goes on without a renewal. */
  renewDeadlineMs: number;
  retryPeriodMs: number;
}

/** Each shard elects its own leader. Without a shard, the name stays as it is. */
export function shardLeaseName(base: string, shard: (string | undefined)[]): string {
  if (!shard.some(Boolean)) return base;
  const hash = createHash('sha256').update(shard.map((part) => part ?? '').join('/'));
  return `${base}-${hash.digest('hex').slice(0, 10)}`;
}

/** Lease election that interoperates with client-go's. It never compares one machine's clock with another's. */
export class Election {
  readonly identity = `${hostname()}_${randomUUID()}`;
  readonly #client: Pick<KubeClient, 'get' | 'create' | 'update'>;
  readonly #options: ElectionOptions;
  readonly #log: Logger;
  /** The Lease as last seen, and when we first saw that record. */
  #seen?: { lease: Lease; at: number };
  /** When our last successful write was sent. */
  #renewedAt = 0;

  constructor(client: Pick<KubeClient, 'get' | 'create' | 'update'>, options: ElectionOptions, log: Logger) {
    this.#client = client;
    this.#options = options;
    this.#log = log.child({ lease: `${options.namespace}/${options.name}` });
  }

  /** Resolves true once we lead, or false if the signal aborts first. */
  async acquire(signal: AbortSignal): Promise<boolean> {
    this.#log.info('Waiting for the Lease');
    while (!signal.aborted) {
      if ((await this.#tryAcquireOrRenew(this.#options.renewDeadlineMs, signal)) === 'ours') {
        this.#log.info({ identity: this.identity }, 'Acquired the Lease');
        return true;
      }
      await sleep(this.#options.retryPeriodMs * (1 + Math.random() / 5), signal);
    }
    return false;
  }

  /** Renews until the signal aborts. Rejects as soon as the Lease is lost. */
  async hold(signal: AbortSignal): Promise<void> {
    const { renewDeadlineMs, retryPeriodMs } = this.#options;
    const leftMs = (): number => Math.max(0, Math.floor(this.#renewedAt + renewDeadlineMs - performance.now()));
    for (;;) {
      await sleep(Math.min(retryPeriodMs, leftMs()), signal);
      if (signal.aborted) return;
      if (leftMs() === 0) throw new Error(`leader election lost: the Lease was not renewed for ${renewDeadlineMs} ms`);
      // Half the deadline at most, so that one dead connection leaves time to try another.
      const state = await this.#tryAcquireOrRenew(Math.min(leftMs(), renewDeadlineMs / 2), signal);
      if (state === 'theirs') throw new Error('leader election lost: another manager holds the Lease');
    }
  }

  /** Lets the next leader start at once. Call it only when all our work has stopped. */
  async release(): Promise<void> {
    const call = { dedicated: true, timeoutMs: this.#options.retryPeriodMs };
    try {
      // A renewal that was cancelled may still land between the read and the write.
      for (let attempt = 1; !(await this.#vacate(call)) && attempt < 3; attempt++);
    } catch (err) {
      this.#log.warn({ err }, 'Could not release the Lease');
    }
  }

  async #vacate(call: CallOptions): Promise<boolean> {
    const lease = await this.#client.get(leases, this.#options, call);
    if (lease?.spec?.holderIdentity !== this.identity) return true;
    const spec = { ...lease.spec, holderIdentity: '', leaseDurationSeconds: 1, renewTime: microTime() };
    try {
      await this.#client.update(leases, { ...lease, spec }, call);
      return true;
    } catch (error) {
      if (!isConflict(error)) throw error;
      return false;
    }
  }

  async #tryAcquireOrRenew(timeoutMs: number, stop: AbortSignal): Promise<'ours' | 'theirs' | 'unknown'> {
    const attempt = new AbortController();
    const abort = (): void => attempt.abort();
    const timer = setTimeout(abort, timeoutMs);
    stop.addEventListener('abort', abort);
    try {
      return (await this.#acquireOrRenew({ dedicated: true, signal: attempt.signal })) ? 'ours' : 'theirs';
    } catch (err) {
      if (!stop.aborted && !isConflict(err)) this.#log.warn({ err }, 'Could not read or write the Lease');
      return 'unknown';
    } finally {
      clearTimeout(timer);
      stop.removeEventListener('abort', abort);
    }
  }

  async #acquireOrRenew(call: CallOptions): Promise<boolean> {
    // The leader updates the Lease that it last wrote, which saves a read. After a failed write it reads again.
    const ours = this.#seen?.lease.spec?.holderIdentity === this.identity ? this.#seen.lease : undefined;
    if (ours) this.#seen = undefined;
    const lease = ours ?? (await this.#client.get(leases, this.#options, call));
    if (this.#heldByAnother(lease)) return false;
    const { name, namespace } = this.#options;
    const sentAt = performance.now();
    const spec = this.#nextSpec(lease?.spec);
    const stored = await (lease
      ? this.#client.update(leases, { ...lease, spec }, call)
      : this.#client.create(leases, { metadata: { name, namespace }, spec }, call));
    this.#seen = { lease: stored, at: sentAt };
    this.#renewedAt = sentAt;
    return true;
  }

  #heldByAnother(lease: Lease | undefined): boolean {
    if (lease?.spec?.holderIdentity === this.identity) return false;
    if (lease && JSON.stringify(lease.spec) !== JSON.stringify(this.#seen?.lease.spec)) {
      this.#seen = { lease, at: performance.now() };
    }
    // Deleting the Lease does not stop its holder, so the last record that we saw still has to run out.
    const { holderIdentity, leaseDurationSeconds = 0 } = this.#seen?.lease.spec ?? {};
    return Boolean(holderIdentity) && performance.now() < (this.#seen?.at ?? 0) + leaseDurationSeconds * 1000;
  }

  #nextSpec(previous: Lease['spec']): Lease['spec'] {
    const now = microTime();
    const renewal = previous?.holderIdentity === this.identity;
    return {
      holderIdentity: this.identity,
      leaseDurationSeconds: Math.ceil(this.#options.leaseDurationMs / 1000),
      acquireTime: renewal ? previous.acquireTime : now,
      renewTime: now,
      leaseTransitions: (previous?.leaseTransitions ?? 0) + (previous && !renewal ? 1 : 0),
    };
  }
}

/** The API server insists on six decimal places. */
function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}
