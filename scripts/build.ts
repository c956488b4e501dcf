import { build } from 'esbuild';

await build({
  entryPoints: ['cli/main.ts'],
  outfile: 'dist/capstan.js',
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  // ES module builds can be tree-shaken, and V8 keeps the bundle's text in memory: both decide the manager's size.
  mainFields: ['module', 'main'],
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  banner: {
    js: [
      '#!/usr/bin/env node',
      "import { createRequire as createBundleRequire } from 'node:module';",
      'const require = createBundleRequire(import.meta.url);',
    ].join('\n'),
  },
  logLevel: 'warning',
});
