import { managedByAnnotation } from '../../api/annotations.ts';
import type { AWSManagedCluster } from '../../api/awsmanagedcluster.ts';
import type { AWSManagedControlPlane } from '../../api/awsmanagedcontrolplane.ts';
import type { Cluster } from '../../api/core.ts';
import { awsManagedClusters, awsManagedControlPlanes } from '../../api/resources.ts';
import type { Informer } from '../../runtime/informer.ts';
import type { ControllerContext } from '../framework/context.ts';
import { addObjectController } from '../framework/controller.ts';
import { coreOwnerName, hasAnnotation } from '../framework/metadata.ts';
import type { ObjectPass } from '../framework/pass.ts';

/** An AWSManagedCluster makes nothing. It passes on to Cluster API what the control plane has made. */
export function addAWSManagedClusterController(context: ControllerContext): void {
  const controlPlanes = context.manager.informer(awsManagedControlPlanes);
  addObjectController(context, {
    type: awsManagedClusters,
    concurrency: context.options.concurrency.awsCluster,
    ignores: (object) => hasAnnotation(object, managedByAnnotation),
    clusterName: (object) => coreOwnerName(object, 'Cluster'),
    reconcile: (pass, cluster) => Promise.resolve(mirror(pass, cluster, controlPlanes)),
  });
}

function mirror(
  pass: ObjectPass<AWSManagedCluster>,
  { spec: { controlPlaneRef } }: Cluster,
  controlPlanes: Informer<AWSManagedControlPlane>,
): void {
  const { object } = pass;
  const found =
    controlPlaneRef?.kind === awsManagedControlPlanes.kind &&
    pass.dependencies.get(controlPlanes, pass.keyOf(controlPlaneRef.name), ({ spec, status }) => ({
      endpoint: spec.controlPlaneEndpoint,
      failureDomains: status?.failureDomains,
    }));
  if (!found) {
    const message = "waiting for the Cluster's controlPlaneRef to name an AWSManagedControlPlane that exists";
    return pass.waitFor('Ready', 'WaitingForControlPlane', message);
  }
  if (found.endpoint?.host) object.spec = { ...object.spec, controlPlaneEndpoint: found.endpoint };
  const failureDomains = found.failureDomains ?? object.status?.failureDomains;
  object.status = { ...object.status, ready: true, initialization: { provisioned: true }, failureDomains };
  pass.setCondition({ type: 'Ready', status: 'True' });
}
