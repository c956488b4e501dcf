import { Aws } from '../../cloud/account/aws.ts';
import { clusterSighting } from '../../cloud/eks/evidence.ts';
import { networkEvidence } from '../../cloud/network/evidence.ts';
import { networkedKinds } from '../shared/cluster-network.ts';
import { proveOwnership } from '../shared/proof.ts';
import { type ControlPlanePass, scopesOf } from './resources.ts';

/** Connects, and has AWS show that the control plane's owner id is its own. */
export async function connectControlPlane(pass: ControlPlanePass): Promise<Aws> {
  const aws = await pass.connect(pass.object.spec);
  const { scope, networkScope } = scopesOf(pass);
  await proveOwnership(pass, aws, {
    owner: scope.owner,
    kinds: networkedKinds,
    evidence: (view) => networkEvidence(view, networkScope, (each) => clusterSighting(each, scope)),
  });
  return aws;
}
