// Builds the npm package. It is JavaScript because npm may run it on Node 20, which cannot run TypeScript.
import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import process from 'node:process';

const run = (command) => execSync(command, { stdio: 'inherit' });

// For `npm install --global git+...`, npm prepares a temporary clone with --global still set. That leaves out the
// devDependencies, and puts a link to the clone where the package is about to be unpacked.
if (!existsSync('node_modules/esbuild')) run('npm ci --global=false --prefix=. --ignore-scripts');
if (process.env.npm_config_global === 'true' && process.cwd().includes('git-clone')) {
  const installed = join(execSync('npm root --global', { encoding: 'utf8' }).trim(), 'capstan');
  if (existsSync(installed) && realpathSync(installed) === process.cwd()) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
}

run('esbuild scripts/build.ts --bundle --packages=external --format=esm --outfile=out/build.mjs --log-level=warning');
run('node out/build.mjs');
