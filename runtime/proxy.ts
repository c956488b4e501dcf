import ipaddr from 'ipaddr.js';

/**
 * The proxy that a Go client would take from the environment. Node's libraries know no CIDR in NO_PROXY, which is how
 * most clusters exempt their API server.
 */
export function proxyFromEnvironment(server: URL, env: NodeJS.ProcessEnv = process.env): string | undefined {
  const variable = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const secure = server.protocol === 'https:';
  const proxy = variable(secure ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  const host = server.hostname.replace(/^\[|\]$/g, '');
  const port = server.port || (secure ? '443' : '80');
  const exempt = ['localhost', '127.0.0.0/8', '::1', ...variable('NO_PROXY').toLowerCase().split(',')];
  if (!proxy || exempt.some((entry) => covers(entry.trim(), host, port))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*' || entry === host) return true;
  if (ipaddr.isValidCIDR(entry)) {
    const range = ipaddr.parseCIDR(entry);
    return ipaddr.isValid(host) && ipaddr.parse(host).kind() === range[0].kind() && ipaddr.parse(host).match(range);
  }
  const name = entry.replace(new RegExp(`:${port}$`), '').replace(/^[*[]|\]$/g, '');
  return name !== '' && (name === host || host.endsWith(name.startsWith('.') ? name : `.${name}`));
}
