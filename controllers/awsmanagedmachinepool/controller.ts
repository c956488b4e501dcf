import type { AWSManagedMachinePool } from '../../api/awsmanagedmachinepool.ts';
import { awsManagedMachinePools } from '../../api/resources.ts';
import { computeResource } from '../../cloud/eks/compute.ts';
import { nodegroups } from '../../cloud/eks/nodegroup.ts';
import { launchTemplateResource } from '../../cloud/scaling/launch-template.ts';
import { bootstrapDataReader } from '../shared/bootstrap-data.ts';
import type { ControllerContext } from '../framework/context.ts';
import { addObjectController } from '../framework/controller.ts';
import { EksCompute } from '../shared/eks-compute.ts';
import { warnOfLongWaits } from '../framework/long-waits.ts';
import { machinePoolAccess } from '../shared/pool.ts';
import { partsOf, poolFinalizer } from './parts.ts';
import { reconcile } from './reconcile.ts';

export function addAWSManagedMachinePoolController(context: ControllerContext): void {
  const compute = new EksCompute(context, awsManagedMachinePools);
  const sources = { compute, machinePools: machinePoolAccess(context), readData: bootstrapDataReader(context) };
  addObjectController<AWSManagedMachinePool>(context, {
    type: awsManagedMachinePools,
    finalizer: poolFinalizer,
    concurrency: context.options.concurrency.awsCluster,
    clusterName: sources.machinePools.clusterName,
    async reconcile(pass) {
      await reconcile(pass, sources);
      warnOfLongWaits(pass);
    },
    async finalize(pass) {
      const location = compute.locate(pass);
      if (!location) return compute.hasNothingToRemove(pass);
      const parts = partsOf(pass, compute, location);
      const { scope, templateScope, role } = parts;
      const aws = await compute.connect(pass, location, nodegroups, parts);
      const templates = pass.object.spec.awsLaunchTemplate ? [launchTemplateResource(templateScope)] : [];
      const group = { ...computeResource(nodegroups, scope), removedBefore: [role.resource, ...templates] };
      pass.object.status = { ...pass.object.status, ready: false };
      return compute.teardown(pass, aws, [group], role.mustOutlast);
    },
  });
}
