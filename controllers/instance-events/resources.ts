import type { AWSMachine } from '../../api/awsmachine.ts';
import { awsMachines } from '../../api/resources.ts';
import type { Resource } from '../../cloud/engine/resource.ts';
import { defineInstanceEvents } from '../../cloud/instance-events/instance-events.ts';
import { mayHaveQueue } from '../../cloud/instance-events/scope.ts';
import type { Network } from '../../cloud/network/network.ts';
import { byCluster } from '../framework/metadata.ts';
import type { ObjectPass } from '../framework/pass.ts';

function instanceIdsOf(machines: AWSMachine[]): string[] {
  return [...new Set(machines.flatMap(({ spec }) => spec.instanceID || []))].sort();
}

/** A queue that was made while the gate was on is still removed with the cluster after the gate is turned off. */
export function instanceEventResources(pass: ObjectPass, network: Network): Resource[] {
  const { journal, context, dependencies, object } = pass;
  const deleting = object.metadata.deletionTimestamp !== undefined;
  if (!context.options.gates.EventBridgeInstanceState && !(deleting && mayHaveQueue(journal))) return [];
  const machines = context.manager.informer(awsMachines);
  const instanceIds = dependencies.list(machines, byCluster, pass.keyOf(pass.clusterName), instanceIdsOf);
  const scope = { owner: network.scope.owner, journal, takenOver: journal.takenOver, instanceIds };
  return defineInstanceEvents(scope, network.vpc);
}
