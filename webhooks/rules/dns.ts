import type { AWSClusterSpec } from '../../api/awscluster.ts';
import type { Field } from '../admission/field.ts';
import { immutableOnceSet } from './changes.ts';
import { newCluster } from './cluster.ts';
import { forbid, matches } from './values.ts';

const dnsName = /^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z]([a-z0-9-]{0,61}[a-z0-9])?$/;

export function checkDns(spec: Field<AWSClusterSpec>): void {
  const dns = spec.get('controlPlaneDNS');
  if (!dns.isSet) return;
  const name = dns.get('name');
  matches(name, dnsName, 'a full DNS name in lower case and without a final dot, such as api.example.com');
  matches(dns.get('hostedZoneID'), /^[A-Z0-9]+$/, "a hosted zone's id without /hostedzone/, such as Z0123456789ABC");
  if (spec.value?.controlPlaneLoadBalancer?.loadBalancerType === 'disabled') {
    forbid(dns, 'needs a load balancer to point at; remove it, or choose another loadBalancerType');
  }
  const host = spec.value?.controlPlaneEndpoint?.host;
  if (host && host !== name.value) {
    name.invalid('must be the host of controlPlaneEndpoint, which cannot change; give a new cluster the name');
  }
}

/** The DNS name may be corrected until it has become the control plane endpoint. */
export function checkDnsChange(spec: Field<AWSClusterSpec>): void {
  if (spec.previous?.controlPlaneEndpoint?.host) immutableOnceSet(spec.get('controlPlaneDNS'), newCluster);
}
