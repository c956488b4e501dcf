import http from 'node:http';
import https from 'node:https';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { SocksProxyAgent } from 'socks-proxy-agent';

const maxSocksBytes = 255;

/** Takes the kinds of proxy that kubectl takes. The error does not quote the URL, which may hold a password. */
export function parseProxyUrl(text: string): URL {
  // Go lets a SOCKS proxy resolve the server's name, which these libraries call socks5h.
  const url = URL.parse(text.replace(/^socks5:/i, 'socks5h:'));
  if (!url || !['http:', 'https:', 'socks5h:'].includes(url.protocol))
    throw new Error('a proxy URL must start with http://, https:// or socks5://');
  // The libraries would throw in the middle of a handshake, where nothing can catch it.
  const credentials = [url.username, url.password].map(decodeURIComponent);
  if (url.protocol === 'socks5h:' && credentials.some((text) => Buffer.byteLength(text) > maxSocksBytes))
    throw new Error(`a SOCKS proxy's user name and password may have ${maxSocksBytes} bytes each`);
  return url;
}

/** A pool of connections to the server, through the proxy if there is one. */
export function createAgent(server: URL, proxy: URL | undefined, options: http.AgentOptions): http.Agent {
  const secure = server.protocol !== 'http:';
  if (!proxy) return new (secure ? https : http).Agent(options);
  if (proxy.protocol === 'socks5h:') return new SocksProxyAgent(proxy, options);
  return secure ? new HttpsProxyAgent(proxy, options) : new HttpProxyAgent(proxy, options);
}
