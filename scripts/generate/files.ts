import { kinds } from '../../api/kinds.ts';
import { crdOf } from './crd.ts';
import { referencePages } from './reference.ts';
import { webhookConfigurations } from './webhooks.ts';
import { toYaml } from './yaml.ts';

/** Folders that hold nothing but generated files. */
export const generatedFolders = ['config/kustomize/crd', 'docs/reference'];

/** The content of every generated file, by its path in the repository. */
export function generatedFiles(): Map<string, string> {
  const crds = new Map(kinds.map((kind) => [`bases/${kind.resource.group}_${kind.resource.plural}.yaml`, crdOf(kind)]));
  const kustomization = {
    apiVersion: 'kustomize.config.k8s.io/v1beta1',
    kind: 'Kustomization',
    resources: [...crds.keys()],
  };
  return new Map([
    ...[...crds].map(([path, crd]) => [`config/kustomize/crd/${path}`, toYaml(crd)] as const),
    ['config/kustomize/crd/kustomization.yaml', toYaml(kustomization)],
    ['config/kustomize/webhook/manifests.yaml', webhookConfigurations.map(toYaml).join('---\n')],
    ...referencePages(kinds).map(([name, text]) => [`docs/reference/${name}`, text] as const),
  ]);
}
