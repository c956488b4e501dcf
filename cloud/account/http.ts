import { readFileSync } from 'node:fs';
import { createSecureContext, type SecureContext } from 'node:tls';
import { NodeHttpHandler } from '@smithy/node-http-handler';
import { ProxyAgent } from 'proxy-agent';

/** The roots that Go's SDK would trust in place of the built-in ones. Parsed once, not per connection. */
export function trustedRoots(env: NodeJS.ProcessEnv): SecureContext | undefined {
  const bundle = env.AWS_CA_BUNDLE || env.SSL_CERT_FILE;
  return bundle ? createSecureContext({ ca: readFileSync(bundle) }) : undefined;
}

/** A connection pool that follows HTTPS_PROXY and NO_PROXY. Each account has its own, so that none starves another. */
export function createHttpHandler(secureContext: SecureContext | undefined): NodeHttpHandler {
  // AWS closes idle connections; a write sent into one that is closing would look like a lost reply.
  const agent = new ProxyAgent({ keepAlive: true, timeout: 4000, secureContext });
  return new NodeHttpHandler({ httpAgent: agent, httpsAgent: agent });
}
