/** The API server's answer to a request that it refused or could not serve. */
export class KubeError extends Error {
  override readonly name = 'KubeError';
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** A write that a read-only client did not send. */
export class WriteRefused extends Error {
  readonly request: string;

  constructor(request: string) {
    super(`a read-only client does not send ${request}`);
    this.request = request;
  }
}

/** A server sent more than its client takes. */
export class LimitExceeded extends Error {
  constructor(what: string) {
    super(`the API server sent ${what}, which is more than Capstan accepts`);
  }
}

/** A watch sent nothing for too long. That need not be a fault: some servers send no bookmarks for a quiet kind. */
export class SilentWatch extends Error {}

/** True for a stale resourceVersion and for a name that is taken. */
export function isConflict(error: unknown): boolean {
  return error instanceof KubeError && error.status === 409;
}

export function isNotFound(error: unknown): boolean {
  return error instanceof KubeError && error.status === 404;
}

export function messageOf(error: unknown): string {
  // A refused connection to a host with several addresses has no message of its own.
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}

/** True for the errors that point at our own code, not at the world. */
export function isFault(error: unknown): error is Error {
  return error instanceof TypeError || error instanceof RangeError || error instanceof ReferenceError;
}
