// Writes a clusterctl repository: node scripts/release.ts [folder]. IMAGE names the manager's image.
import { execFileSync } from 'node:child_process';
import { copyFileSync, globSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import project from '../package.json' with { type: 'json' };

/** clusterctl refuses an image name that leaves out its registry, so spell out what the short form means. */
function canonical(image: string): string {
  if (!image.includes('/')) return `docker.io/library/${image}`;
  return /^([^/]*[.:][^/]*|localhost)\//.test(image) ? image : `docker.io/${image}`;
}

const root = dirname(import.meta.dirname);
const tag = `v${project.version}`;
const image = canonical(process.env.IMAGE || `capstan:${tag}`);
const folder = join(process.argv[2] ?? join(root, 'out'), 'infrastructure-aws', tag);

const built = execFileSync('kustomize', ['build', 'config/kustomize'], {
  cwd: root,
  encoding: 'utf8',
  maxBuffer: Infinity,
});
const components = built.replace(/image: capstan$/m, () => `image: ${JSON.stringify(image)}`);

rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });
writeFileSync(join(folder, 'infrastructure-components.yaml'), components);
for (const file of globSync(['metadata.yaml', 'templates/*.yaml'], { cwd: root })) {
  copyFileSync(join(root, file), join(folder, basename(file)));
}
console.log(`Wrote ${folder} for the image ${image}`);
