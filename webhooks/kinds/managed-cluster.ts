import { deletionPolicyAnnotation, deletionProtectionAnnotation } from '../../api/annotations.ts';
import type { AWSManagedCluster, AWSManagedClusterTemplate } from '../../api/awsmanagedcluster.ts';
import { templateSpec } from '../admission/field.ts';
import type { Rules } from '../admission/kind-rules.ts';
import { warnOfMisplaced } from '../rules/annotations.ts';
import { checkEndpoint } from '../rules/cluster.ts';

export const managedCluster: Rules<AWSManagedCluster> = {
  check(object) {
    checkEndpoint(object.get('spec').get('controlPlaneEndpoint'));
    for (const key of [deletionProtectionAnnotation, deletionPolicyAnnotation]) {
      warnOfMisplaced(object.get('metadata'), key, 'the AWSManagedControlPlane');
    }
  },
};

export const managedClusterTemplate: Rules<AWSManagedClusterTemplate> = {
  check: (object) => checkEndpoint(templateSpec(object).get('controlPlaneEndpoint')),
};
