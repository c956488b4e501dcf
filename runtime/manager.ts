import { setMaxListeners } from 'node:events';
import { KubeClient } from './client.ts';
import { Controller, type ControllerOptions } from './controller.ts';
import { Election, type ElectionOptions } from './election.ts';
import { EventRecorder } from './events.ts';
import { Informer, type InformerOptions } from './informer.ts';
import type { KubeConfig } from './kubeconfig.ts';
import type { Logger } from './log.ts';
import { Metrics } from './metrics.ts';
import type { KubeObject, ResourceType } from './objects.ts';
import { aborted, finishesWithin } from './time.ts';

export interface ManagerOptions {
  kubeconfig: KubeConfig;
  /** Used in place of a client for `kubeconfig`. */
  client?: KubeClient;
  log: Logger;
  userAgent?: string;
  /** Limits informers to one namespace. */
  namespace?: string;
  /** Without it, this process leads from the start. */
  election?: ElectionOptions;
  /** How long running work gets to end at shutdown. The default fits a pod's 30 s. */
  shutdownGraceMs?: number;
}

/** Something that listens from before the caches sync until after all work has stopped. */
export interface Service {
  start(): void | Promise<void>;
  stop(): void | Promise<void>;
}

export type LeaderTask = (signal: AbortSignal) => void | Promise<void>;

const eventFlushMs = 2000;

/** Holds what controllers share, and starts and stops it in order. */
export class Manager {
  readonly client: KubeClient;
  readonly log: Logger;
  readonly events: EventRecorder;
  readonly metrics = new Metrics();
  readonly #options: ManagerOptions;
  readonly #services: Service[] = [];
  readonly #informers: { id: string; transform: unknown; informer: Informer<KubeObject> }[] = [];
  readonly #tasks: LeaderTask[] = [];
  readonly #working: Promise<void>[] = [];
  readonly #caches = new AbortController();
  readonly #work = new AbortController();
  #phase: 'new' | 'syncing' | 'leading' = 'new';
  #failure?: { error: unknown };

  constructor(options: ManagerOptions) {
    const requests = this.metrics.counter({
      name: 'rest_client_requests_total',
      help: 'Requests to the Kubernetes API server.',
      labelNames: ['code', 'method', 'host'],
    });
    this.#options = options;
    this.log = options.log;
    this.client =
      options.client ??
      new KubeClient(options.kubeconfig, {
        userAgent: options.userAgent,
        observe: (attempt) => requests.inc(attempt),
      });
    this.events = new EventRecorder(this.client, this.log);
    setMaxListeners(0, this.#caches.signal, this.#work.signal);
  }

  /**
   * The shared cache for this type and these options; a `transform` is shared only if it is the same function.
   * It covers the manager's namespace unless the options name one ('' for all). Await `synced` if you ask after start.
   */
  informer<T extends KubeObject>(type: ResourceType<T>, options: InformerOptions<T> = {}): Informer<T> {
    const namespace = type.namespaced ? (options.namespace ?? this.#options.namespace) : undefined;
    const { labelSelector, fieldSelector, metadataOnly, optional, transform } = options;
    const parts = [
      type.group,
      type.version,
      type.plural,
      namespace,
      labelSelector,
      fieldSelector,
      metadataOnly,
      optional,
    ];
    const id = JSON.stringify(parts.map((part) => part || ''));
    const shared = this.#informers.find((entry) => entry.id === id && entry.transform === transform);
    if (shared) return shared.informer as unknown as Informer<T>;
    const informer = new Informer(this.client, type, this.log, { ...options, namespace });
    this.#informers.push({ id, transform, informer: informer as unknown as Informer<KubeObject> });
    if (this.#phase !== 'new') void informer.run(this.#caches.signal);
    return informer;
  }

  /** A controller that runs while this process leads. */
  controller(options: ControllerOptions): Controller {
    const controller = new Controller(options, this.log, this.metrics);
    this.whileLeading((signal) => controller.run(signal));
    return controller;
  }

  /** Starts the task once the caches are synced and we lead. Shutdown waits for it; if it throws, the manager stops. */
  whileLeading(task: LeaderTask): void {
    if (this.#phase === 'leading') this.#start(task);
    else this.#tasks.push(task);
  }

  /** Services start in the order given and stop in reverse. */
  serve(service: Service): void {
    this.#services.push(service);
  }

  /** Runs until the signal aborts. When it rejects, work may still be running: the caller must end the process. */
  async run(stop: AbortSignal): Promise<void> {
    void aborted(stop).then(() => this.#work.abort());
    const started: Service[] = [];
    try {
      for (const service of this.#services) {
        await service.start();
        started.unshift(service);
      }
      await this.#syncCaches();
      await (this.#options.election ? this.#leadWhenElected(this.#options.election) : this.#lead());
      if (this.#failure) throw this.#failure.error;
      for (const service of started.splice(0)) await service.stop();
    } finally {
      // After a failure nothing is awaited: a manager that has lost its Lease must be gone before the next one starts.
      this.#work.abort();
      this.#caches.abort();
      this.client.close();
      for (const service of started) void service.stop();
    }
  }

  async #syncCaches(): Promise<void> {
    this.#phase = 'syncing';
    for (const { informer } of this.#informers) void informer.run(this.#caches.signal);
    const stopped = aborted(this.#work.signal);
    for (const { informer } of this.#informers) await Promise.race([informer.synced, stopped]);
    if (!this.#work.signal.aborted) this.log.info({ informers: this.#informers.length }, 'Caches are synced');
  }

  async #leadWhenElected(options: ElectionOptions): Promise<void> {
    const election = new Election(this.client, options, this.log);
    const status = this.metrics
      .gauge({ name: 'leader_election_master_status', help: '1 on the leader, 0 on a standby.', labelNames: ['name'] })
      .labels(options.name);
    status.set(0);
    if (this.#work.signal.aborted) return;
    if (await election.acquire(this.#work.signal)) {
      status.set(1);
      const renewal = new AbortController();
      // Renewal goes on while work drains, and its failure cuts the draining short.
      const holding = election.hold(renewal.signal);
      await Promise.race([holding, this.#lead()]).finally(() => renewal.abort());
      await holding;
    }
    await election.release();
  }

  async #lead(): Promise<void> {
    const { shutdownGraceMs = 20_000 } = this.#options;
    if (this.#work.signal.aborted) return;
    this.#phase = 'leading';
    this.log.info('Starting controllers');
    for (const task of this.#tasks) this.#start(task);
    await aborted(this.#work.signal);
    this.log.info('Stopping controllers');
    if (!(await finishesWithin(shutdownGraceMs, Promise.all(this.#working)))) {
      throw new Error(`work was still running ${shutdownGraceMs} ms after the request to stop`);
    }
    await finishesWithin(eventFlushMs, this.events.flush());
  }

  #start(task: LeaderTask): void {
    const { signal } = this.#work;
    const run = async (): Promise<void> => task(signal);
    this.#working.push(
      run().catch((error: unknown) => {
        if (!signal.aborted) this.#failure = { error };
        this.#work.abort();
      }),
    );
  }
}
