// Writes a clusterctl repository and the Helm chart: node scripts/release.ts [folder]. IMAGE names the manager's image.
import { execFileSync } from 'node:child_process';
import {
  copyFileSync,
  globSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { parseAllDocuments, parseDocument, visit } from 'yaml';
import project from '../package.json' with { type: 'json' };

const root = dirname(import.meta.dirname);

/** clusterctl refuses an image name that leaves out its registry, so spell out what the short form means. */
function canonical(image: string): string {
  if (!image.includes('/')) return `docker.io/library/${image}`;
  return /^([^/]*[.:][^/]*|localhost)\//.test(image) ? image : `docker.io/${image}`;
}

function run(program: string, ...args: string[]): string {
  return execFileSync(program, args, { cwd: root, encoding: 'utf8', maxBuffer: Infinity, stdio: 'pipe' });
}

/** kustomize drops quotes, and clusterctl pastes values in as they are: a cluster named `123` would be a number. */
function quoteVariables(template: string): string {
  const isText = (value: string): boolean => value.startsWith('${') && !/_COUNT\b|""/.test(value);
  const documents = parseAllDocuments(template);
  for (const document of documents) {
    visit(document, {
      Scalar(_, node) {
        if (typeof node.value === 'string' && isText(node.value)) node.type = 'QUOTE_DOUBLE';
      },
    });
  }
  return documents.map((document) => document.toString({ lineWidth: 0 })).join('');
}

/** Packs a copy of the chart that holds the files it links to, and whose default image is the release's. */
function packageChart(image: string, destination: string): void {
  const chart = mkdtempSync(join(tmpdir(), 'capstan-chart-'));
  const valuesFile = join(chart, 'values.yaml');
  run('cp', '-RL', 'charts/capstan/.', chart);
  const values = parseDocument(readFileSync(valuesFile, 'utf8'));
  const parts = /^(?<repository>.+?)(:(?<tag>[\w.-]+))?(@(?<digest>.+))?$/.exec(image)?.groups;
  for (const [key, value] of Object.entries(parts ?? {})) values.setIn(['image', key], value ?? '');
  writeFileSync(valuesFile, values.toString());
  run('helm', 'package', chart, '--destination', destination);
  rmSync(chart, { recursive: true });
}

const tag = `v${project.version}`;
const image = canonical(process.env.IMAGE || `capstan:${tag}`);
const out = resolve(process.argv[2] ?? join(root, 'out'));
const folder = join(out, 'infrastructure-aws', tag);

rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });
writeFileSync(
  join(folder, 'infrastructure-components.yaml'),
  run('kustomize', 'build', 'config/kustomize').replace(/image: capstan$/m, () => `image: ${JSON.stringify(image)}`),
);
for (const flavor of readdirSync(join(root, 'templates/flavors'))) {
  const template = run('kustomize', 'build', '--load-restrictor=LoadRestrictionsNone', `templates/flavors/${flavor}`);
  const name = flavor === 'default' ? 'cluster-template.yaml' : `cluster-template-${flavor}.yaml`;
  writeFileSync(join(folder, name), quoteVariables(template));
}
for (const file of globSync(['metadata.yaml', 'templates/*.yaml'], { cwd: root })) {
  copyFileSync(join(root, file), join(folder, basename(file)));
}
packageChart(image, out);
console.log(`Wrote ${folder} for the image ${image}, and ${join(out, `capstan-${project.version}.tgz`)}`);
