import { ignoring, type Ref } from '../kube/client.ts';
import { text, type Tree, values } from '../tree.ts';
import { clusterNameLabel, clusterNameOf, ownerReference, reports, type Pass } from './pass.ts';

/** While a Machine or MachinePool has this annotation, the sandbox writes it no bootstrap data. */
export const holdBootstrapAnnotation = 'sandbox.capstan/hold-bootstrap';

/** The bootstrap data that the sandbox writes for a Machine or MachinePool. */
export function bootstrapData({ metadata }: Ref): string {
  return `#cloud-config\nruncmd:\n  - echo sandbox-join-token ${metadata.namespace}/${metadata.name}\n`;
}

function ownSecret(pass: Pass): Ref {
  return pass.sibling('Secret', `${pass.object.metadata.name}-${pass.object.kind.toLowerCase()}-bootstrap`);
}

async function writeSecret(pass: Pass): Promise<string | undefined> {
  const { object } = pass;
  if (object.metadata.annotations?.[holdBootstrapAnnotation] !== undefined) return undefined;
  if (!reports(pass.cluster, 'infrastructureProvisioned')) return undefined;
  const { metadata } = ownSecret(pass);
  const labels = { [clusterNameLabel]: clusterNameOf(object) };
  await pass.core.kube
    .create({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { ...metadata, labels, ownerReferences: [ownerReference(object)] },
      type: 'cluster.x-k8s.io/secret',
      stringData: { value: bootstrapData(object), format: 'cloud-config' },
    })
    .catch(ignoring(409));
  return metadata.name;
}

/** Fills in `dataSecretName` in the machine spec at `path`, and tells whether there is one. */
export async function provideBootstrap(pass: Pass, path: string): Promise<boolean> {
  const config = await pass.adopt(`${path}.bootstrap.configRef`);
  // A managed node group needs no data, and says so with an empty name.
  if (!config && values(pass.object, `${path}.bootstrap.dataSecretName`).includes('')) return true;
  const current = text(pass.object, `${path}.bootstrap.dataSecretName`);
  let name = current;
  if (!pass.reference(`${path}.bootstrap.configRef`)) name ??= await writeSecret(pass);
  // A pool follows its config; a Machine keeps the first name.
  else if (reports(config, 'dataSecretCreated') && (!current || pass.object.kind === 'MachinePool')) {
    name = text(config, 'status.dataSecretName');
  }
  if (!name) return false;
  const patch: Tree = { bootstrap: { dataSecretName: name } };
  await pass.patch(path.split('.').reduceRight((inner, key) => ({ [key]: inner }), patch));
  return true;
}

/** Deletes the infrastructure, then the bootstrap data, of the machine spec at `path`. Tells whether all is gone. */
export async function removeMachineParts(pass: Pass, path: string): Promise<boolean> {
  await pass.report({ phase: 'Deleting' });
  if (!(await pass.remove(pass.reference(`${path}.infrastructureRef`)))) return false;
  if (!(await pass.remove(pass.reference(`${path}.bootstrap.configRef`)))) return false;
  await pass.core.kube.delete(ownSecret(pass));
  return true;
}
