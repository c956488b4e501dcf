import { once } from 'node:events';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { messageOf } from './errors.ts';
import type { Logger } from './log.ts';
import type { Service } from './manager.ts';
import { finishesWithin } from './time.ts';
import type { ServingCertificate } from './tls.ts';

export interface Address {
  /** Undefined for all interfaces. */
  host?: string;
  port: number;
}

export interface Reply {
  status: number;
  body: string;
  contentType?: string;
}

export interface ServerOptions {
  name: string;
  address: Address;
  log: Logger;
  /** Without it, plain HTTP. */
  certificate?: ServingCertificate;
  handle: (request: IncomingMessage, path: string) => Reply | Promise<Reply>;
}

/** Thrown by a handler to answer with this status and message. */
export class HttpError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Longer than a Go client keeps an idle connection (90 s), so that we never close one that it is about to use. */
const keepAliveTimeout = 120_000;
const drainMs = 2000;

export class HttpServer implements Service {
  readonly #options: ServerOptions;
  readonly #server: http.Server;

  constructor(options: ServerOptions) {
    const settings = { keepAliveTimeout, noDelay: true, requestTimeout: 60_000, headersTimeout: 30_000 };
    this.#options = options;
    this.#server = options.certificate ? secureServer(settings, options.certificate) : http.createServer(settings);
    this.#server.on('request', (request, response) => void this.#respond(request, response));
  }

  get listening(): boolean {
    return this.#server.listening;
  }

  get port(): number {
    return (this.#server.address() as AddressInfo).port;
  }

  async start(): Promise<void> {
    const { name, address, log } = this.#options;
    try {
      await once(this.#server.listen(address), 'listening');
    } catch (error) {
      throw new Error(`cannot serve ${name}: ${messageOf(error)}`, { cause: error });
    }
    this.#server.on('error', (err) => log.error({ err }, `Could not accept a connection for ${name}`));
    log.info({ address: `${address.host ?? ''}:${this.port}` }, `Serving ${name}`);
  }

  /** Lets requests in progress finish. */
  async stop(): Promise<void> {
    await finishesWithin(drainMs, new Promise((resolve) => this.#server.close(resolve)));
    this.#server.closeAllConnections();
  }

  async #respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = ''] = (request.url ?? '').split('?');
    let reply: Reply;
    try {
      reply = await this.#options.handle(request, path);
    } catch (err) {
      if (!(err instanceof HttpError)) this.#options.log.error({ err, path }, 'A request failed');
      reply =
        err instanceof HttpError ? { status: err.status, body: err.message } : { status: 500, body: 'internal error' };
    }
    response.writeHead(reply.status, {
      'content-type': reply.contentType ?? 'text/plain; charset=utf-8',
      'content-length': Buffer.byteLength(reply.body),
      ...(!this.listening && { connection: 'close' }),
    });
    response.end(reply.body);
  }
}

function secureServer(settings: http.ServerOptions, certificate: ServingCertificate): http.Server {
  const server = https.createServer({ ...settings, ...certificate.current });
  certificate.onChange(() => server.setSecureContext(certificate.current));
  return server;
}

/** Refuses a body above the limit as soon as that is known, and keeps none of it. */
export function readBody(request: IncomingMessage, limitBytes: number): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const refuse = (): void => {
      chunks.length = 0;
      request.off('data', collect);
      reject(new HttpError(413, `the request body is larger than the limit of ${limitBytes} bytes`));
    };
    const collect = (chunk: Buffer): void => {
      size += chunk.length;
      if (size > limitBytes) refuse();
      else chunks.push(chunk);
    };
    request.on('data', collect).on('end', () => resolve(Buffer.concat(chunks).toString()));
    request.on('error', () => reject(new HttpError(400, 'the request was cut off')));
    if (Number(request.headers['content-length']) > limitBytes) refuse();
  });
}
