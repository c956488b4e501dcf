import { deletionProtectionAnnotation } from '../../api/annotations.ts';
import type { AWSManagedCluster, AWSManagedClusterTemplate } from '../../api/awsmanagedcluster.ts';
import { awsManagedClusters, awsManagedClusterTemplates } from '../../api/resources.ts';
import { templateSpec } from '../admission/field.ts';
import type { KindRules } from '../admission/kind-rules.ts';
import { checkEndpoint } from '../rules/cluster.ts';

export const managedCluster: KindRules<AWSManagedCluster> = {
  resource: awsManagedClusters,
  check(object) {
    checkEndpoint(object.get('spec').get('controlPlaneEndpoint'));
    const protection = object.get('metadata').get('annotations').entry(deletionProtectionAnnotation);
    if (protection.isSet) protection.warn('protects nothing here; put it on the AWSManagedControlPlane');
  },
};

export const managedClusterTemplate: KindRules<AWSManagedClusterTemplate> = {
  resource: awsManagedClusterTemplates,
  check: (object) => checkEndpoint(templateSpec(object).get('controlPlaneEndpoint')),
};
