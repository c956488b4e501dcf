import { crds } from '../../api/crds.ts';
import { crdOf } from './crd.ts';
import { declarationPages } from './declarations.ts';
import { managerRole } from './rbac.ts';
import { referencePages } from './reference.ts';
import { webhookConfigurations } from './webhooks.ts';
import { toYaml } from './yaml.ts';

/** Folders that hold nothing but generated files. */
export const generatedFolders = ['config/kustomize/crd', 'docs/reference'];

/** The content of every generated file, by its path in the repository. */
export function generatedFiles(): Map<string, string> {
  const bases = new Map(crds.map((kind) => [`bases/${kind.resource.group}_${kind.resource.plural}.yaml`, crdOf(kind)]));
  const kustomization = {
    apiVersion: 'kustomize.config.k8s.io/v1beta1',
    kind: 'Kustomization',
    resources: [...bases.keys()],
  };
  return new Map([
    ...[...bases].map(([path, crd]) => [`config/kustomize/crd/${path}`, toYaml(crd)] as const),
    ['config/kustomize/crd/kustomization.yaml', toYaml(kustomization)],
    ['config/kustomize/rbac/role.yaml', managerRole.map(toYaml).join('---\n')],
    ['config/kustomize/webhook/manifests.yaml', webhookConfigurations.map(toYaml).join('---\n')],
    ...[...referencePages(crds), ...declarationPages()].map(
      ([name, text]) => [`docs/reference/${name}`, text] as const,
    ),
  ]);
}
