import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import type { Socket } from 'node:net';
import type { KubeConfig } from './kubeconfig.ts';
import { createAgent, parseProxyUrl } from './proxy-agent.ts';
import { proxyFromEnvironment } from './proxy.ts';

export interface Exchange {
  method: string;
  /** With its query string. */
  path: string;
  headers: Record<string, string>;
  body?: string;
  /** Covers the wait for a connection and the whole reply. */
  timeoutMs: number;
  /** A shorter limit for the reply to begin. */
  headersTimeoutMs?: number;
  signal?: AbortSignal;
  /** Takes a connection of its own, outside the pool's limit: for watches, and for calls that must not queue. */
  dedicated?: boolean;
}

/** Enough to keep an API server busy; a thousand passes at once must not open a thousand TLS connections. */
const poolSize = 16;
/** Below the idle limits of the API server (90 s) and of AWS load balancers (60 s). */
const idleMs = 50_000;
const credentialsLifetimeMs = 30_000;

/** Authenticated HTTP to one API server over kept-alive connections. */
export class Transport {
  readonly server: URL;
  readonly #config: KubeConfig;
  readonly #agents: { pooled: http.Agent; dedicated: http.Agent };
  /** What ends each exchange in progress. */
  readonly #open = new Set<(error: Error) => void>();
  #credentials?: { options: Promise<RequestOptions>; expires: number };
  #closed = false;

  constructor(config: KubeConfig) {
    const cluster = config.getCurrentCluster();
    if (!cluster) throw new Error('the kubeconfig has no current context that names a cluster');
    this.server = new URL(cluster.server);
    this.#config = config;
    const proxyUrl = cluster.proxyUrl || proxyFromEnvironment(this.server);
    const proxy = proxyUrl ? parseProxyUrl(proxyUrl) : undefined;
    const options = { keepAlive: true, keepAliveMsecs: 30_000, timeout: idleMs };
    this.#agents = {
      pooled: createAgent(this.server, proxy, { ...options, maxSockets: poolSize }),
      dedicated: createAgent(this.server, proxy, options),
    };
  }

  /** Resolves once the reply's headers are in. The caller must read or destroy the reply. */
  send(exchange: Exchange): Promise<IncomingMessage> {
    const { method, path, body, timeoutMs, headersTimeoutMs, signal } = exchange;
    const [call] = `${method} ${path}`.split('?');
    return new Promise((resolve, reject) => {
      let inFlight: http.ClientRequest | IncomingMessage | undefined;
      const forget = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', abort);
        this.#open.delete(fail);
      };
      // Rejects directly, not through the request's error event: the request may not exist yet, or have no connection.
      const fail = (error: Error): void => {
        forget();
        reject(error);
        inFlight?.destroy(error);
      };
      const abort = (): void => fail(new Error(`${call} was cancelled`));
      const failAfter = (ms: number): NodeJS.Timeout =>
        setTimeout(() => fail(new Error(`${call} timed out after ${ms} ms`)), ms);
      const receive = (reply: IncomingMessage): void => {
        if (headersTimeoutMs) {
          clearTimeout(timer);
          timer = failAfter(timeoutMs);
        }
        resolve((inFlight = reply));
      };
      let timer = failAfter(headersTimeoutMs ?? timeoutMs);
      if (this.#closed || signal?.aborted) return abort();
      signal?.addEventListener('abort', abort);
      this.#open.add(fail);
      this.#requestOptions(exchange)
        .then((options) => {
          if (!this.#open.has(fail)) return;
          const request = (this.server.protocol === 'http:' ? http : https).request(this.server, options, receive);
          // Node closes a request without a reply or an error if the server switches protocols.
          const closed = (): void => (inFlight === request ? fail(new Error(`${call} got no reply`)) : forget());
          // If TLS cannot start in a proxy's tunnel, the tunnel is left open, and its next error would end the process.
          request.on('proxy', ({ socket }: { socket?: Socket }) => socket?.on('error', () => undefined));
          inFlight = request.on('error', fail).on('close', closed).end(body);
        })
        .catch(fail);
    });
  }

  /** Makes the next request load its credentials again. */
  forgetCredentials(): void {
    this.#credentials = undefined;
  }

  close(): void {
    this.#closed = true;
    for (const fail of this.#open) fail(new Error('the Kubernetes client was closed'));
    for (const agent of Object.values(this.#agents)) agent.destroy();
  }

  async #requestOptions({ method, path, headers, dedicated }: Exchange): Promise<RequestOptions> {
    const credentials = await this.#authenticate();
    return {
      ...credentials,
      method,
      path: this.server.pathname.replace(/\/$/, '') + path,
      headers: { ...credentials.headers, ...headers },
      agent: dedicated ? this.#agents.dedicated : this.#agents.pooled,
    };
  }

  /** Shared between requests, since loading may read files or run a plugin. */
  #authenticate(): Promise<RequestOptions> {
    if (!this.#credentials || performance.now() > this.#credentials.expires) {
      const options = loadCredentials(this.#config);
      this.#credentials = { options, expires: performance.now() + credentialsLifetimeMs };
      options.catch(() => this.forgetCredentials());
    }
    return this.#credentials.options;
  }
}

async function loadCredentials(config: KubeConfig): Promise<RequestOptions> {
  const headers: Record<string, string> = {};
  const options: RequestOptions = { headers };
  await config.applyToHTTPSOptions(options);
  // Token files often end in a newline, which no header may hold.
  if (headers.Authorization) headers.Authorization = headers.Authorization.trim();
  return options;
}
