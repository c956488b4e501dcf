import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { buffer } from 'node:stream/consumers';
import { KubeError } from '../../../sandbox/kube/client.ts';
import type { ApiServer } from '../../../sandbox/processes/api-server.ts';
import { loopback } from '../../../sandbox/processes/ports.ts';

export interface KubeRequest {
  method: string;
  path: string;
  body: string;
}

/** Runs in place of a write. A KubeError becomes the reply; any other error closes the connection. */
export type WriteHook = (write: KubeRequest, proceed: () => Promise<number>) => Promise<unknown>;

function status(code: number, message: string): object {
  const reason = { 409: 'Conflict', 410: 'Expired' }[code] ?? 'InternalError';
  return { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, reason, message };
}

/** Stands between one manager and an API server, on a loopback port. */
export class KubeProxy {
  url = '';
  kubeconfig = '';
  readonly #upstream: ApiServer;
  readonly #onWrite: WriteHook;
  readonly #agent: Agent;
  readonly #server: Server;
  readonly #watches = new Set<ServerResponse>();
  #stalled = false;
  #cutOff = false;

  constructor(upstream: ApiServer, onWrite: WriteHook) {
    this.#upstream = upstream;
    this.#onWrite = onWrite;
    this.#agent = new Agent({ ca: upstream.certificate, keepAlive: true });
    const key = readFileSync(join(dirname(upstream.kubeconfig), 'tls.key'));
    this.#server = createServer({ cert: upstream.certificate, key, keepAliveTimeout: 0 }, (incoming, response) => {
      this.#serve(incoming, response).catch((error: unknown) => {
        if (!(error instanceof KubeError)) return response.destroy();
        response.writeHead(error.code, { 'content-type': 'application/json' });
        response.end(JSON.stringify(status(error.code, error.message)));
      });
    });
  }

  async start(): Promise<this> {
    await once(this.#server.listen(0, loopback), 'listening');
    const { port } = this.#server.address() as AddressInfo;
    this.url = `https://${loopback}:${port}`;
    const direct = readFileSync(this.#upstream.managerKubeconfig, 'utf8');
    this.kubeconfig = `${this.#upstream.managerKubeconfig}-${port}`;
    writeFileSync(this.kubeconfig, direct.replace(this.#upstream.url, this.url));
    return this;
  }

  stop(): void {
    this.#server.close().closeAllConnections();
    this.#agent.destroy();
  }

  /** Watches lose every event while `meanwhile` runs, and then end with 410 Gone. */
  async expireWatches(meanwhile: () => Promise<unknown>): Promise<void> {
    this.#stalled = true;
    await meanwhile();
    const event = JSON.stringify({ type: 'ERROR', object: status(410, 'too old resource version') });
    for (const watch of this.#watches) watch.end(`${event}\n`);
    this.#watches.clear();
    this.#stalled = false;
  }

  /** Nothing gets through while `meanwhile` runs. */
  async cutOff(meanwhile: () => Promise<unknown>): Promise<void> {
    this.#cutOff = true;
    this.#server.closeAllConnections();
    await meanwhile();
    this.#cutOff = false;
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    if (this.#cutOff) throw new Error('cut off');
    const { method = '', url = '' } = incoming;
    const body = await buffer(incoming);
    if (url.includes('watch=true')) return this.#relayWatch(await this.#send(incoming, body), response);

    let answer = (): unknown => response.destroy();
    const proceed = async (): Promise<number> => {
      const reply = await this.#send(incoming, body);
      const content = await buffer(reply);
      answer = () => response.writeHead(reply.statusCode!, reply.headers).end(content);
      return reply.statusCode!;
    };
    await (method === 'GET' ? proceed() : this.#onWrite({ method, path: url.split('?')[0], body: `${body}` }, proceed));
    answer();
  }

  #send({ method, url, rawHeaders: headers }: IncomingMessage, body: Buffer): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => {
      request(`${this.#upstream.url}${url}`, { method, headers, agent: this.#agent }, resolve)
        .on('error', reject)
        .end(body);
    });
  }

  async #relayWatch(reply: IncomingMessage, response: ServerResponse): Promise<void> {
    if (response.destroyed) return void reply.destroy();
    response.writeHead(reply.statusCode!, { 'content-type': 'application/json' }).flushHeaders();
    this.#watches.add(response);
    response.on('close', () => {
      this.#watches.delete(response);
      reply.destroy();
    });
    for await (const line of createInterface({ input: reply })) {
      if (!this.#stalled && this.#watches.has(response)) response.write(`${line}\n`);
    }
    if (this.#watches.delete(response)) response.end();
  }
}
