import { HttpServer, type Address, type Reply } from './http.ts';
import type { Logger } from './log.ts';

/** /healthz answers for as long as the event loop turns; /readyz also needs `isReady`. */
export function probeServer(address: Address, log: Logger, isReady: () => boolean): HttpServer {
  function handle(_request: unknown, path: string): Reply {
    const [, probe] = /^\/(healthz|readyz)(\/(webhook)?)?$/.exec(path) ?? [];
    if (!probe) return { status: 404, body: 'not found' };
    return probe === 'healthz' || isReady() ? { status: 200, body: 'ok' } : { status: 503, body: 'not ready' };
  }
  return new HttpServer({ name: 'health probes', address, log, handle });
}
