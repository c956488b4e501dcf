import { expect, test } from 'vitest';
import { proxyFromEnvironment } from './proxy.ts';

test.each([
  ['10.96.0.1', 'fd00::/8, 10.96.0.0/12', true],
  ['10.112.0.1', '10.96.0.0/12,', false],
  ['[fd00::1]', '10.0.0.0/8,fd00::/8', true],
  ['[fd00::1]:6443', '[fd00::1]:6443', true],
  ['api.example.com', 'Example.com', true],
  ['api.example.com', '*.example.com:443', true],
  ['api.example.com:6443', '.example.com:443', false],
  ['example.com', '.example.com', false],
  ['notexample.com', 'example.com,10.0.0.0/8', false],
  ['example.com', '*', true],
  ['127.0.0.1:6443', '', true],
])('%s with NO_PROXY=%s is reached directly: %s', (host, no_proxy, direct) => {
  const proxy = proxyFromEnvironment(new URL(`https://${host}`), { HTTPS_PROXY: 'proxy:3128', no_proxy });
  expect(proxy).toBe(direct ? undefined : 'http://proxy:3128');
});
