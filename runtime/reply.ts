import type { IncomingMessage } from 'node:http';
import { LimitExceeded } from './errors.ts';
import { sleep } from './time.ts';

export const MiB = 2 ** 20;

/** What a client takes from a server that it cannot trust to stop. */
export interface ReplyLimits {
  /** Of one reply, or one event of a watch. */
  replyMiB: number;
  /** Of all replies and watches together. A faster server is made to wait. */
  mibPerSecond: number;
}

/** How far reading may run ahead of its rate. */
const burstMs = 2000;
/** However short an event is, handling it costs about as much as reading this many bytes. */
const bytesPerEvent = 4096;

export function isJson(reply: IncomingMessage): boolean {
  return reply.headers['content-type']?.startsWith('application/json') ?? false;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message quotes the text, which may be a Secret.
    throw new Error('the API server sent a reply that is not valid JSON');
  }
}

/** Reads the replies of one server. */
export class ReplyReader {
  readonly #limits: ReplyLimits;
  /** When all that was read so far would have arrived at the allowed rate. */
  #dueAt = 0;

  constructor(limits: ReplyLimits) {
    this.#limits = limits;
  }

  async text(reply: IncomingMessage): Promise<string> {
    let text = '';
    for await (const chunk of reply.setEncoding('utf8') as AsyncIterable<string>) {
      text = this.#bounded(text + chunk);
      await this.#pace(chunk.length);
    }
    return text;
  }

  async *lines(reply: IncomingMessage): AsyncGenerator<string> {
    let partial = '';
    for await (const chunk of reply.setEncoding('utf8') as AsyncIterable<string>) {
      const [first = '', ...rest] = chunk.split('\n');
      partial = this.#bounded(partial + first);
      for (const next of rest) {
        await this.#pace(bytesPerEvent);
        if (partial) yield partial;
        partial = next;
      }
      await this.#pace(chunk.length);
    }
  }

  #bounded(text: string): string {
    const { replyMiB } = this.#limits;
    if (text.length > replyMiB * MiB) throw new LimitExceeded(`a reply of more than ${replyMiB} MiB`);
    return text;
  }

  #pace(bytes: number): Promise<void> | undefined {
    const now = performance.now();
    this.#dueAt = Math.max(this.#dueAt, now) + (1000 * bytes) / (this.#limits.mibPerSecond * MiB);
    const waitMs = this.#dueAt - now - burstMs;
    return waitMs > 0 ? sleep(waitMs) : undefined;
  }
}
