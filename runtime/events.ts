import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { KubeClient } from './client.ts';
import { isConflict, isNotFound } from './errors.ts';
import type { Logger } from './log.ts';
import { type KubeObject, resourceType } from './objects.ts';

export type EventType = 'Normal' | 'Warning';

export interface KubeEvent extends KubeObject {
  involvedObject: { apiVersion?: string; kind?: string; namespace?: string; name: string; uid?: string };
  type: EventType;
  reason: string;
  message: string;
  count: number;
  firstTimestamp: string;
  lastTimestamp: string;
  source: { component: string };
  reportingComponent: string;
}

export const events = resourceType<KubeEvent>('v1', 'Event');

/** An event and its repeats. */
interface Series {
  event: KubeEvent;
  stored: boolean;
  /** Set while repeats are being collected for the next write. */
  holding?: NodeJS.Timeout;
  heldCount?: number;
}

const component = 'capstan';
/** One series is written at most once in this time. */
const repeatIntervalMs = 10_000;
const maxMessageLength = 1024;
const maxSeries = 1024;
const maxPending = 2048;
/** Events are the least important writes, so they get few of the client's connections. */
const maxWriters = 2;

/** Writes Kubernetes events in the background. A repeat raises the count of the first event. */
export class EventRecorder {
  readonly #client: Pick<KubeClient, 'create' | 'patch'>;
  readonly #log: Logger;
  readonly #series = new LRUCache<string, Series>({ max: maxSeries });
  readonly #pending = new Set<Series>();
  readonly #held = new Set<Series>();
  readonly #writers = new Set<Promise<void>>();

  constructor(client: Pick<KubeClient, 'create' | 'patch'>, log: Logger) {
    this.#client = client;
    this.#log = log;
  }

  /** Returns at once and never throws. Events are dropped while too many wait for the API server. */
  record(object: KubeObject, type: EventType, reason: string, fullMessage: string): void {
    const message = fullMessage.slice(0, maxMessageLength);
    const { apiVersion, kind, metadata } = object;
    const involvedObject = { apiVersion, kind, namespace: metadata.namespace, name: metadata.name, uid: metadata.uid };
    const id = JSON.stringify([involvedObject, type, reason, message]);
    const now = new Date().toISOString();
    const series = this.#series.get(id) ?? {
      stored: false,
      event: {
        metadata: { namespace: metadata.namespace ?? 'default', name: eventName(metadata.name) },
        ...{ involvedObject, type, reason, message, count: 0, firstTimestamp: now, lastTimestamp: now },
        ...{ source: { component }, reportingComponent: component },
      },
    };
    this.#series.set(id, series);
    series.event.count++;
    series.event.lastTimestamp = now;
    if (!this.#held.has(series)) this.#schedule(series);
  }

  /** Resolves when everything recorded so far has been written or given up. */
  async flush(): Promise<void> {
    do {
      for (const series of this.#held) this.#release(series);
      await Promise.all(this.#writers);
    } while (this.#held.size > 0 || this.#writers.size > 0);
  }

  #schedule(series: Series): void {
    if (this.#pending.size >= maxPending) {
      this.#log.debug({ reason: series.event.reason }, 'Dropped an event: too many are waiting');
      return;
    }
    this.#pending.add(series);
    if (this.#writers.size >= maxWriters) return;
    const writer: Promise<void> = Promise.resolve().then(async () => {
      for (const next of this.#pending) await this.#write(next);
      this.#writers.delete(writer);
    });
    this.#writers.add(writer);
  }

  #release(series: Series): void {
    clearTimeout(series.holding);
    this.#held.delete(series);
    if (series.event.count !== series.heldCount) this.#schedule(series);
  }

  async #write(series: Series): Promise<void> {
    this.#pending.delete(series);
    this.#held.add(series);
    series.heldCount = series.event.count;
    series.holding = setTimeout(() => this.#release(series), repeatIntervalMs).unref();
    try {
      await this.#store(series);
      series.stored = true;
    } catch (err) {
      // A namespace that is being deleted refuses new events, which is no cause for alarm.
      const level = String(err).includes('being terminated') ? 'debug' : 'warn';
      this.#log[level]({ err, reason: series.event.reason }, 'Could not record an event');
    }
  }

  async #store({ event, stored }: Series): Promise<void> {
    const { count, lastTimestamp } = event;
    const create = (): Promise<unknown> => this.#client.create(events, event);
    const update = (): Promise<unknown> => this.#client.patch(events, event.metadata, { count, lastTimestamp });
    try {
      await (stored ? update() : create());
    } catch (error) {
      // The server drops events after an hour, and a create may have succeeded without our hearing of it.
      if (isNotFound(error) && stored) await create();
      else if (isConflict(error)) await update();
      else throw error;
    }
  }
}

function eventName(objectName: string): string {
  return `${objectName.slice(0, 236).replace(/[.-]+$/, '')}.${randomBytes(8).toString('hex')}`;
}
