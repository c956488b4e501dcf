import { createHash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { LRUCache } from 'lru-cache';
import type { KubeClient } from './client.ts';
import { HttpError, HttpServer, readBody, type Address, type Reply } from './http.ts';
import { setVerbosity, type Logger } from './log.ts';
import type { Metrics } from './metrics.ts';
import type { ServingCertificate } from './tls.ts';

export interface DiagnosticsOptions {
  address: Address;
  /** With a certificate, callers need a token that the API server authorizes. Without, /metrics is open to all. */
  certificate?: ServingCertificate;
  client: Pick<KubeClient, 'request'>;
  log: Logger;
  metrics: Metrics;
}

interface Access {
  token: string;
  verb: string;
  path: string;
}

type Verdict = 'allowed' | 'unauthenticated' | 'forbidden';

interface TokenReview {
  status: {
    authenticated?: boolean;
    user?: { username?: string; uid?: string; groups?: string[]; extra?: Record<string, string[]> };
  };
}

const allowedForMs = 60_000;
const refusedForMs = 10_000;

export function diagnosticsServer({ address, certificate, client, log, metrics }: DiagnosticsOptions): HttpServer {
  const verdicts = new LRUCache<string, Verdict, Access>({
    max: 256,
    ttl: allowedForMs,
    async fetchMethod(_key, _stale, { context, options }) {
      const verdict = await review(client, context);
      if (verdict !== 'allowed') options.ttl = refusedForMs;
      return verdict;
    },
  });

  async function authorize(request: IncomingMessage, path: string): Promise<void> {
    const [, token] = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '') ?? [];
    if (!token) throw new HttpError(401, 'a bearer token is required');
    const context = { token, verb: (request.method ?? '').toLowerCase(), path };
    const key = createHash('sha256').update(JSON.stringify(context)).digest('base64');
    const verdict = await verdicts.fetch(key, { context });
    if (verdict === 'unauthenticated') throw new HttpError(401, 'the token is not valid');
    if (verdict !== 'allowed') throw new HttpError(403, `this user may not ${context.verb} ${path}`);
  }

  async function handle(request: IncomingMessage, path: string): Promise<Reply> {
    const isMetrics = request.method === 'GET' && path === '/metrics';
    const isVerbosity = request.method === 'PUT' && path === '/debug/flags/v' && certificate;
    if (!isMetrics && !isVerbosity) throw new HttpError(404, 'not found');
    if (certificate) await authorize(request, path);
    if (isMetrics) return { status: 200, body: await metrics.render(), contentType: metrics.contentType };
    const verbosity = (await readBody(request, 16)).trim();
    if (!/^\d+$/.test(verbosity)) throw new HttpError(400, 'the body must be a verbosity, such as 4');
    setVerbosity(log, Number(verbosity));
    return { status: 200, body: `verbosity is now ${verbosity}\n` };
  }

  return new HttpServer({ name: 'diagnostics', address, certificate, log, handle });
}

async function review(client: Pick<KubeClient, 'request'>, { token, verb, path }: Access): Promise<Verdict> {
  const { status } = await client.request<TokenReview>('POST', '/apis/authentication.k8s.io/v1/tokenreviews', {
    body: { spec: { token } },
  });
  if (!status.authenticated) return 'unauthenticated';
  const { username: user, uid, groups, extra } = status.user ?? {};
  const access = await client.request<{ status: { allowed: boolean } }>(
    'POST',
    '/apis/authorization.k8s.io/v1/subjectaccessreviews',
    { body: { spec: { user, uid, groups, extra, nonResourceAttributes: { verb, path } } } },
  );
  return access.status.allowed ? 'allowed' : 'forbidden';
}
