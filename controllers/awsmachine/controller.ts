import { journalAnnotation, ownerIdAnnotation } from '../../api/annotations.ts';
import type { AWSMachine } from '../../api/awsmachine.ts';
import { awsMachines, machines as machineType } from '../../api/resources.ts';
import { Problem } from '../../cloud/engine/resource.ts';
import { bootstrapDataReader } from '../shared/bootstrap-data.ts';
import type { ControllerContext } from '../shared/context.ts';
import { addObjectController } from '../shared/controller.ts';
import { infrastructureReader } from '../shared/infrastructure.ts';
import { clusterNameLabel, coreOwnerName, machineFinalizer } from '../shared/metadata.ts';
import type { ObjectPass } from '../shared/pass.ts';
import { maintain, remove } from './lifecycle.ts';
import { copiedFrom, factsOf, MachinePass } from './machine-pass.ts';
import { isPoolMachine, removePoolMachine, watchPoolMachine } from './pool-machine.ts';
import { provision, waitForInfrastructure } from './provision.ts';
import { ZoneSpread } from './zone-spread.ts';

export function addAWSMachineController(context: ControllerContext): void {
  const machines = context.manager.informer(machineType);
  const readInfrastructure = infrastructureReader(context);
  const provisioning = {
    readBootstrapData: bootstrapDataReader(context),
    spread: new ZoneSpread(context.manager.informer(awsMachines)),
  };

  function gather(pass: ObjectPass<AWSMachine>): MachinePass {
    const name = coreOwnerName(pass.object, 'Machine');
    const machine = name ? pass.dependencies.get(machines, pass.keyOf(name), factsOf) : undefined;
    return new MachinePass(pass, machine, readInfrastructure(pass));
  }

  addObjectController(context, {
    type: awsMachines,
    finalizer: machineFinalizer,
    concurrency: context.options.concurrency.awsMachine,
    clusterName(object, dependencies) {
      const { namespace, labels, deletionTimestamp } = object.metadata;
      const name = coreOwnerName(object, 'Machine');
      const ofMachine = name && dependencies.get(machines, `${namespace}/${name}`, ({ spec }) => spec.clusterName);
      return ofMachine ?? (deletionTimestamp || isPoolMachine(object) ? labels?.[clusterNameLabel] : undefined);
    },

    async reconcile(pass) {
      const original = copiedFrom(pass);
      if (original) {
        const cure = `remove the annotations ${ownerIdAnnotation} and ${journalAnnotation}`;
        throw new Problem(`this object has the annotations of machine ${original}; ${cure}`, 'DuplicateOwnerId');
      }
      const work = gather(pass);
      if (!work.region) return waitForInfrastructure(work);
      if (isPoolMachine(pass.object)) return watchPoolMachine(work);
      try {
        if (!work.notes.get('providerId')) await provision(work, provisioning);
        if (work.notes.get('providerId')) await maintain(work);
      } finally {
        work.writeSpec();
      }
    },

    async finalize(pass) {
      if (copiedFrom(pass)) return true;
      const work = gather(pass);
      // Nothing can have been made for a machine that never had a region.
      if (!work.region) return true;
      if (isPoolMachine(pass.object)) return removePoolMachine(work);
      return remove(work).finally(() => work.writeSpec());
    },
  });
}
