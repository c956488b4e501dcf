import type { IngressRule, NetworkSpec } from '../../api/network.ts';

/** On EKS, these roles both mean the security group that EKS makes. */
const eksRoles = ['node', 'controlplane'];

/** A rule that names no source allows the control plane. */
function allowsEksGroup(rule: IngressRule): boolean {
  const {
    cidrBlocks = [],
    ipv6CidrBlocks = [],
    sourceSecurityGroupIds = [],
    sourceSecurityGroupRoles: roles = [],
  } = rule;
  if (rule.natGatewaysIPsSource || cidrBlocks.length + ipv6CidrBlocks.length > 0) return false;
  return roles.some((role) => eksRoles.includes(role)) || sourceSecurityGroupIds.length + roles.length === 0;
}

export function needsEksGroup(network: NetworkSpec): boolean {
  return network.additionalControlPlaneIngressRules?.some(allowsEksGroup) ?? false;
}

/** Puts the id of EKS's group into the rules that allow it. Until there is one, those rules are left out. */
export function withEksGroup(network: NetworkSpec, groupId: string | undefined): NetworkSpec {
  const additionalControlPlaneIngressRules = network.additionalControlPlaneIngressRules?.flatMap((rule) => {
    if (!allowsEksGroup(rule)) return rule;
    if (!groupId) return [];
    return {
      ...rule,
      sourceSecurityGroupIds: [...(rule.sourceSecurityGroupIds ?? []), groupId],
      sourceSecurityGroupRoles: rule.sourceSecurityGroupRoles?.filter((role) => !eksRoles.includes(role)),
    };
  });
  return { ...network, additionalControlPlaneIngressRules };
}
