import { adoptAnnotation, deletionPolicyAnnotation, deletionProtectionAnnotation } from '../../api/annotations.ts';
import { clusters } from '../../api/resources.ts';
import type { ControllerContext } from './context.ts';
import { type Holder, deletionReader } from './deletion-holders.ts';
import { dependantsCheck } from './dependants.ts';
import type { ObjectPass } from './pass.ts';

/**
 * Asked before a deleted object's first call to AWS. `delete` removes its resources, `retain` lets it go without them,
 * and `wait` has said in a condition why nothing happens.
 */
export type DeletionGate = (pass: ObjectPass) => 'delete' | 'retain' | 'wait';

/** Call it while setting up the controller of `kind`. */
export function deletionGate(context: ControllerContext, kind: string): DeletionGate {
  const readDeletion = deletionReader(context, kind);
  const dependantsAreGone = dependantsCheck(context);

  return (pass) => {
    const deletion = readDeletion(pass);
    const { policyHolders, protectionHolders } = deletion;
    const retainer = policyHolders.find(({ policy }) => policy === 'retain');
    if (retainer) {
      // Machines and pools read the policy from their cluster's objects, so those go last.
      if (deletion.outlastsDependants && !dependantsAreGone(pass)) return 'wait';
      pass.event('Normal', 'Retained', `the resources stay in AWS, since ${retainer.name} has the policy retain`);
      return 'retain';
    }

    const misspelt = policyHolders.find(({ policy = 'delete' }) => policy !== 'delete');
    if (misspelt) {
      const cure = `set the annotation ${deletionPolicyAnnotation} on ${misspelt.name} to retain or delete`;
      return hold(pass, 'InvalidDeletionPolicy', `nothing is deleted in AWS under an unknown policy; ${cure}`);
    }
    const protector = protectionHolders.find(({ protects }) => protects);
    return protector ? hold(pass, 'DeletionProtected', protectedMessage(protector, deletion.origin, kind)) : 'delete';
  };
}

function hold(pass: ObjectPass, reason: string, message: string): 'wait' {
  pass.setCondition({ type: 'Ready', status: 'False', severity: 'Warning', reason, message });
  return 'wait';
}

function protectedMessage(protector: Holder, origin: Holder, kind: string): string {
  const steps = [
    // They go with their Cluster, and hold its certificate authority.
    ...(origin.kind === clusters.kind ? ["back up the cluster's Secrets"] : []),
    `annotate ${origin.name} with ${deletionPolicyAnnotation}=retain`,
    // The webhook refuses to delete a protected object, and its owner waits for it.
    ...(origin.kind !== kind && !protector.deleting ? ['only then remove the protection'] : []),
    `and apply the objects again with ${adoptAnnotation}=true once they are gone`,
  ];
  return (
    `nothing is deleted in AWS until the annotation ${deletionProtectionAnnotation} is removed from ${protector.name}. ` +
    `To keep the resources instead, ${steps.join(', ')}`
  );
}
