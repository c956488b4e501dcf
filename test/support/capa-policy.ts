// The actions that CAPA's default controller policies allow, by service.
const allowed = {
  autoscaling: `CancelInstanceRefresh CreateAutoScalingGroup CreateOrUpdateTags DeleteAutoScalingGroup
    DeleteLifecycleHook DeleteTags DescribeAutoScalingGroups DescribeInstanceRefreshes DescribeLifecycleHooks
    PutLifecycleHook StartInstanceRefresh UpdateAutoScalingGroup`,
  ec2: `AllocateAddress AllocateIpamPoolCidr AssignIpv6Addresses AssignPrivateIpAddresses AssociateRouteTable
    AssociateVpcCidrBlock AttachInternetGateway AttachNetworkInterface AuthorizeSecurityGroupIngress
    CreateCarrierGateway CreateEgressOnlyInternetGateway CreateInternetGateway CreateLaunchTemplate
    CreateLaunchTemplateVersion CreateNatGateway CreateNetworkInterface CreateRoute CreateRouteTable
    CreateSecurityGroup CreateSubnet CreateTags CreateVpc CreateVpcEndpoint DeleteCarrierGateway
    DeleteEgressOnlyInternetGateway DeleteInternetGateway DeleteLaunchTemplate DeleteLaunchTemplateVersions
    DeleteNatGateway DeleteRouteTable DeleteSecurityGroup DeleteSubnet DeleteTags DeleteVpc DeleteVpcEndpoints
    DescribeAccountAttributes DescribeAddresses DescribeAvailabilityZones DescribeCarrierGateways
    DescribeDhcpOptions DescribeEgressOnlyInternetGateways DescribeImages DescribeInstanceTypes DescribeInstances
    DescribeInternetGateways DescribeIpamPools DescribeKeyPairs DescribeLaunchTemplateVersions
    DescribeLaunchTemplates DescribeNatGateways DescribeNetworkInterfaceAttribute DescribeNetworkInterfaces
    DescribeRouteTables DescribeSecurityGroups DescribeSubnets DescribeTags DescribeVolumes DescribeVpcAttribute
    DescribeVpcEndpoints DescribeVpcs DetachInternetGateway DetachNetworkInterface DisassociateAddress
    DisassociateRouteTable DisassociateVpcCidrBlock GetSecurityGroupsForVpc ModifyInstanceAttribute
    ModifyInstanceMetadataOptions ModifyNetworkInterfaceAttribute ModifySubnetAttribute ModifyVpcAttribute
    ModifyVpcEndpoint ReleaseAddress ReplaceRoute RevokeSecurityGroupEgress RevokeSecurityGroupIngress RunInstances
    TerminateInstances UnassignPrivateIpAddresses`,
  eks: `AssociateAccessPolicy AssociateEncryptionConfig AssociateIdentityProviderConfig CreateAccessEntry
    CreateAddon CreateCluster CreateFargateProfile CreateNodegroup DeleteAccessEntry DeleteAddon DeleteCluster
    DeleteFargateProfile DeleteNodegroup DescribeAccessEntry DescribeAddon DescribeAddonVersions DescribeCluster
    DescribeFargateProfile DescribeIdentityProviderConfig DescribeNodegroup DisassociateAccessPolicy
    DisassociateIdentityProviderConfig ListAccessEntries ListAddons ListAssociatedAccessPolicies ListClusters
    ListIdentityProviderConfigs TagResource UntagResource UpdateAccessEntry UpdateAddon UpdateClusterConfig
    UpdateClusterVersion UpdateNodegroupConfig UpdateNodegroupVersion`,
  elasticloadbalancing: `AddTags ApplySecurityGroupsToLoadBalancer ConfigureHealthCheck CreateListener
    CreateLoadBalancer CreateTargetGroup DeleteListener DeleteLoadBalancer DeleteTargetGroup
    DeregisterInstancesFromLoadBalancer DeregisterTargets DescribeListeners DescribeLoadBalancerAttributes
    DescribeLoadBalancers DescribeTags DescribeTargetGroups DescribeTargetHealth ModifyLoadBalancerAttributes
    ModifyTargetGroupAttributes RegisterInstancesWithLoadBalancer RegisterTargets RemoveTags SetSecurityGroups
    SetSubnets`,
  iam: `CreateServiceLinkedRole GetPolicy GetRole ListAttachedRolePolicies PassRole`,
  kms: `CreateGrant DescribeKey`,
  secretsmanager: `CreateSecret DeleteSecret TagResource`,
  ssm: `GetParameter`,
  tag: `GetResources`,
};

/** For the gateway's `allowedActions`. */
export const capaPolicy = Object.entries(allowed).flatMap(([service, actions]) =>
  actions.split(/\s+/).map((action) => `${service}:${action}`),
);
