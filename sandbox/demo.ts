import { examplePath, flavors, startShowcase } from './examples.ts';
import type { Resource } from './gateway/inventory.ts';
import type { KubeObject } from './kube/client.ts';
import { readManifests } from './kube/install.ts';
import { coreVersion } from './objects.ts';
import type { Sandbox } from './sandbox.ts';
import { text, trees } from './tree.ts';
import { eventually, untilStill } from './wait.ts';

const shown = new Map<string, string>();
let started = Date.now();

function heading(title: string): void {
  started = Date.now();
  console.log(`\n${title}`);
}

function showChange({ kind, metadata }: KubeObject, aspect: string, state: string): void {
  const name = `${kind}/${metadata.name}`;
  if (shown.get(`${name} ${aspect}`) === state) return;
  shown.set(`${name} ${aspect}`, state);
  const elapsed = `${((Date.now() - started) / 1000).toFixed(1)}s`;
  console.log(`${elapsed.padStart(7)}  ${name.padEnd(33)} ${aspect} ${state}`.trimEnd());
}

function showConditions(object: KubeObject): void {
  for (const condition of trees(object, 'status.conditions')) {
    const type = text(condition, 'type') ?? '';
    const why = [text(condition, 'reason'), text(condition, 'message')].filter(Boolean).join(': ');
    if (type !== 'Paused') showChange(object, type, condition.status === 'True' ? 'yes' : `no (${why})`);
  }
}

/** Prints the provider objects' conditions as they change, until `done` holds for every object of core. */
async function follow(sandbox: Sandbox, objects: KubeObject[], done: (object?: KubeObject) => boolean): Promise<void> {
  const guard = (): void => {
    if (!sandbox.manager.running) throw new Error('The manager exited');
  };
  const look = async (): Promise<void> => {
    const waiting: string[] = [];
    for (const object of objects) {
      const current = await sandbox.kube.find(object);
      if (object.apiVersion === coreVersion) {
        if (!done(current)) waiting.push(`${object.kind}/${object.metadata.name}`);
      } else if (current) showConditions(current);
      else showChange(object, 'is', 'gone');
    }
    if (waiting.length > 0) throw new Error(`Gave up waiting for ${waiting.join(', ')}`);
  };
  await eventually(look, { timeout: 300_000, guard });
}

function showResources(resources: Resource[]): void {
  for (const { kind, id, name = '' } of resources) {
    console.log(
      `  ${kind.padEnd(22)} ${(id.startsWith('arn:') || id === name ? '' : id).padEnd(28)} ${name}`.trimEnd(),
    );
  }
}

async function run(sandbox: Sandbox, flavor: string): Promise<void> {
  heading(`Applying sandbox/examples/${flavor}.yaml`);
  const objects: KubeObject[] = [];
  for (const object of readManifests([examplePath(flavor)])) {
    objects.push(await sandbox.kube.create({ ...object, metadata: { namespace: 'default', ...object.metadata } }));
  }
  await follow(sandbox, objects, (object) => ['Provisioned', 'Running'].includes(text(object, 'status.phase') ?? ''));
  await untilStill(() => sandbox.gateway.calls.length, 1500);

  heading(`After ${sandbox.aws.calls().length} AWS calls, this exists in AWS:`);
  showResources(await sandbox.aws.inventory());

  heading('Deleting the Cluster');
  for (const cluster of objects.filter(({ kind }) => kind === 'Cluster')) await sandbox.kube.delete(cluster);
  await follow(sandbox, objects, (object) => object === undefined);

  const left = await sandbox.aws.inventory();
  heading(left.length === 0 ? 'Nothing is left in AWS.' : 'This is left in AWS:');
  showResources(left);
  if (left.length > 0) throw new Error('Deletion left resources behind');
}

const [flavor = 'default'] = process.argv.slice(2);
if (!flavors.includes(flavor)) {
  console.error(`There is no example "${flavor}". FLAVOR can be: ${flavors.join(', ')}`);
  process.exit(2);
}
const sandbox = await startShowcase();
try {
  await run(sandbox, flavor);
} catch (error) {
  console.error(`\nThe end of the manager's log:\n${sandbox.manager.log.slice(-4000)}\n${String(error)}`);
  process.exitCode = 1;
} finally {
  await sandbox.stop();
}
