import { NodeHttpHandler } from '@smithy/node-http-handler';

/** The connection pool of one account and region, so that an account that hangs uses up only its own sockets. */
export function createHttpHandler(): NodeHttpHandler {
  const agent = { keepAlive: true, maxSockets: 100 };
  return new NodeHttpHandler({ httpAgent: agent, httpsAgent: agent });
}
