import type { IncomingMessage } from 'node:http';
import { HttpError, HttpServer, readBody, type Address, type Reply } from './http.ts';
import type { Logger } from './log.ts';
import type { Metrics } from './metrics.ts';
import type { ServingCertificate } from './tls.ts';

/** Takes a parsed JSON request and returns, or promises, the JSON reply. */
export type JsonHandler = (body: unknown) => unknown;

export interface WebhookServerOptions {
  address: Address;
  certificate: ServingCertificate;
  routes: ReadonlyMap<string, JsonHandler>;
  log: Logger;
  metrics: Metrics;
}

/** An admission review holds two objects of at most 3 MiB, but a conversion review holds a whole list. */
export const maxWebhookBodyBytes = 32 * 1024 * 1024;

export function webhookServer({ address, certificate, routes, log, metrics }: WebhookServerOptions): HttpServer {
  const requests = metrics.counter({
    name: 'controller_runtime_webhook_requests_total',
    help: 'Webhook requests, by HTTP status.',
    labelNames: ['webhook', 'code'],
  });
  const inFlight = metrics.gauge({
    name: 'controller_runtime_webhook_requests_in_flight',
    help: 'Webhook requests being served.',
    labelNames: ['webhook'],
  });
  const latency = metrics.histogram({
    name: 'controller_runtime_webhook_latency_seconds',
    help: 'Time to answer a webhook request.',
    labelNames: ['webhook'],
  });

  async function handle(request: IncomingMessage, webhook: string): Promise<Reply> {
    const handler = routes.get(webhook);
    if (!handler) throw new HttpError(404, 'there is no webhook at this path');
    const stopTimer = latency.startTimer({ webhook });
    let code = 200;
    inFlight.inc({ webhook });
    try {
      const body = JSON.stringify((await handler(await readJson(request))) ?? null);
      return { status: code, body, contentType: 'application/json' };
    } catch (error) {
      code = error instanceof HttpError ? error.status : 500;
      throw error;
    } finally {
      inFlight.dec({ webhook });
      requests.inc({ webhook, code });
      stopTimer();
    }
  }

  return new HttpServer({ name: 'webhooks', address, certificate, log, handle });
}

async function readJson(request: IncomingMessage): Promise<unknown> {
  if (request.method !== 'POST') throw new HttpError(405, 'webhooks take POST requests');
  const text = await readBody(request, maxWebhookBodyBytes);
  try {
    return JSON.parse(text);
  } catch {
    throw new HttpError(400, 'the request body is not valid JSON');
  }
}
