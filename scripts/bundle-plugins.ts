import { readFile } from 'node:fs/promises';
import type { Plugin } from 'esbuild';

// Each plugin keeps code that the manager never runs out of its memory.

/**
 * runtime/ takes only configuration and credentials from client-node, but KubeConfig imports the generated API client
 * and undici for methods that we never call. Left in, they are over 1 MB of code that loads at every start.
 */
export const withoutGeneratedClient: Plugin = {
  name: 'without-generated-client',
  setup(bundler) {
    const unused = ['Agent', 'ProxyAgent', 'createConfiguration', 'ServerConfiguration'];
    const contents = `function unbundled() { throw new Error("client-node's HTTP client is not in the bundle"); }
      export { ${unused.map((name) => `unbundled as ${name}`).join(', ')} };`;
    bundler.onResolve({ filter: /^(undici|\.\/gen\/index\.js)$/ }, ({ importer }) =>
      importer.endsWith('@kubernetes/client-node/dist/config.js') ? { path: 'client', namespace: 'unbundled' } : null,
    );
    bundler.onLoad({ filter: /./, namespace: 'unbundled' }, () => ({ contents }));
  },
};

/**
 * The SDK describes every operation of a service in one file, with computed keys such as `{ [_xN]: ... }`. esbuild must
 * assume that those have side effects, and so keeps all of EC2's API. Spelling the keys out lets it drop what is unused.
 */
export const shakableAwsSchemas: Plugin = {
  name: 'shakable-aws-schemas',
  setup(bundler) {
    bundler.onLoad({ filter: /@aws-sdk\/.*\/dist-es\/schemas\/schemas_\d+\.js$/ }, async ({ path }) => {
      const source = await readFile(path, 'utf8');
      const literals = new Map(
        [...source.matchAll(/^const (_\w+) = ("\w+");$/gm)].map(([, name, text]) => [name, text]),
      );
      return { contents: source.replace(/\[(_\w+)\](?=:)/g, (key, name: string) => literals.get(name) ?? key) };
    });
  },
};

/** An ES import of node:http reads all its exports, and one of them, WebSocket, loads Node's whole copy of undici. */
export const lazyHttpExports: Plugin = {
  name: 'lazy-http-exports',
  setup(bundler) {
    bundler.onResolve({ filter: /^(node:)?http$/ }, ({ kind }) =>
      kind === 'import-statement' ? { path: 'http', namespace: 'required' } : null,
    );
    bundler.onLoad({ filter: /./, namespace: 'required' }, () => ({
      contents: "module.exports = require('node:http');",
    }));
  },
};
