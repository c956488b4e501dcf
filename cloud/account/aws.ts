import type { MetadataBearer } from '@smithy/types';
import type { CallOptions, Command } from './caller.ts';
import { CallAbandoned } from './errors.ts';
import type { Batch, Calls, Lookup } from './lookup.ts';
import { patiently } from './patience.ts';
import { Reader, type Subscription } from './reader.ts';
import type { Service } from './service.ts';
import type { Session } from './session.ts';

/** For a look outside any pass, which nobody is woken for. */
export async function readOnce<Value>(
  session: Session,
  controller: string,
  read: (aws: Aws) => Promise<Value>,
): Promise<Value> {
  const reader = new Reader(() => undefined);
  try {
    return await read(new Aws(session, reader, { controller }));
  } finally {
    reader.close();
  }
}

/** AWS as one pass over one object sees it. */
export class Aws implements Calls {
  readonly session: Session;
  readonly reader: Reader;
  readonly #options: CallOptions;
  readonly #since: number;
  readonly #reads = new Set<Subscription>();

  constructor(session: Session, reader: Reader, options: CallOptions, since = 0) {
    this.session = session;
    this.reader = reader;
    this.#options = options;
    this.#since = since;
  }

  get region(): string {
    return this.session.caller.region;
  }

  get accountId(): string {
    return this.session.accountId;
  }

  get partition(): string {
    return this.session.partition;
  }

  /** One call, for this object alone. Observations use `read` instead. */
  send<Input extends object, Output extends MetadataBearer>(
    service: Service,
    command: Command<Input, Output>,
  ): Promise<Output> {
    return patiently(this.session.caller.send(service, command, this.#options), this.#options.onDelay);
  }

  /** A merged, remembered read. The object is woken when the answer changes. Never modify the answer. */
  read<Value>(lookup: Lookup<Value>, key: string): Promise<Value> {
    return this.session.answers(lookup).read(key, {
      reader: this.reader,
      since: Math.max(this.#since, this.reader.trustedSince),
      background: this.#options.background ?? false,
      onRead: (subscription) => this.#reads.add(subscription),
      onDelay: this.#options.onDelay,
    });
  }

  async readAll<Item>(lookup: Lookup<Item[]>, keys: (string | undefined)[]): Promise<Item[]> {
    const known = [...new Set(keys)].filter((key) => key !== undefined);
    return (await Promise.all(known.map((key) => this.read(lookup, key)))).flat();
  }

  /** Adds a key to a write that many objects share, such as terminating instances. */
  async join<Value>(batch: Batch<Value>, key: string): Promise<Value> {
    if (this.#options.signal?.aborted) throw new CallAbandoned();
    this.#options.onDelay?.();
    return this.session.batcher(batch).request(key);
  }

  /** Waits in a line of the caller's own, as a write waits for its quota. `enter` returns the way to leave it. */
  wait<Value>(enter: (admit: (value: Value) => void) => () => void): Promise<Value> {
    const { signal, onDelay } = this.#options;
    onDelay?.();
    return new Promise((resolve, reject) => {
      const abandon = (): void => {
        leave();
        reject(new CallAbandoned());
      };
      const leave = enter((value) => {
        signal?.removeEventListener('abort', abandon);
        resolve(value);
      });
      if (signal?.aborted) abandon();
      else signal?.addEventListener('abort', abandon, { once: true });
    });
  }

  /** A view whose reads accept only answers asked for after the given tick. */
  since(tick: number): Aws {
    return new Aws(this.session, this.reader, this.#options, tick);
  }

  /** A view for what the step at hand never changes: memory will do for it, and the step's writes do not discard it. */
  remembered(): Aws {
    return this.since(0);
  }

  /** Discards what this view has read, because a write is about to outdate it. */
  forgetReads(): void {
    this.#reads.forEach((subscription) => subscription.forget());
  }
}
