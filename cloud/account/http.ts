import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { createSecureContext, type SecureContext } from 'node:tls';
import { NodeHttpHandler } from '@smithy/node-http-handler';
import { Agent, type AgentConnectOpts } from 'agent-base';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { getProxyForUrl } from 'proxy-from-env';
import { SocksProxyAgent } from 'socks-proxy-agent';

/** The CA bundle that replaces the built-in roots, as in the AWS SDK for Go. Parsed once, not per connection. */
export function trustedRoots(env: NodeJS.ProcessEnv): SecureContext | undefined {
  const bundle = env.AWS_CA_BUNDLE || env.SSL_CERT_FILE;
  return bundle ? createSecureContext({ ca: readFileSync(bundle) }) : undefined;
}

/** A connection pool that follows HTTPS_PROXY and NO_PROXY. Each account has its own, so that none starves another. */
export function createHttpHandler(secureContext: SecureContext | undefined): NodeHttpHandler {
  // AWS closes idle connections; a write sent into one that is closing would look like a lost reply.
  const agent = new RoutingAgent({ keepAlive: true, timeout: 4000, secureContext });
  return new NodeHttpHandler({ httpAgent: agent, httpsAgent: agent });
}

/** Chooses the route for each request, since NO_PROXY may exempt some of AWS's hosts and not others. */
class RoutingAgent extends Agent {
  readonly #options: https.AgentOptions;
  readonly #routes = new Map<string, http.Agent>();

  constructor(options: https.AgentOptions) {
    super(options);
    this.#options = options;
  }

  connect(request: http.ClientRequest, { secureEndpoint }: AgentConnectOpts): http.Agent {
    const scheme = secureEndpoint ? 'https' : 'http';
    const proxy = getProxyForUrl(`${scheme}://${String(request.getHeader('host'))}`);
    const route = `${scheme} ${proxy}`;
    const agent = this.#routes.get(route) ?? agentFor(secureEndpoint, proxy, this.#options);
    this.#routes.set(route, agent);
    return agent;
  }

  override destroy(): void {
    for (const agent of this.#routes.values()) agent.destroy();
    super.destroy();
  }
}

function agentFor(secure: boolean, proxy: string, options: https.AgentOptions): http.Agent {
  if (!proxy) return new (secure ? https : http).Agent(options);
  if (/^socks5h?:/i.test(proxy)) return new SocksProxyAgent(proxy, options);
  if (!/^https?:/i.test(proxy)) throw new Error('a proxy URL must start with http://, https:// or socks5://');
  return secure ? new HttpsProxyAgent(proxy, options) : new HttpProxyAgent(proxy, options);
}
