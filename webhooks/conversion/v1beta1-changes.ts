// How each kind's v1beta1 differs from its v1beta2. Nothing writes v1beta1 any more, so this table is final.

/** Field names by the path of the object that holds them. A path runs through lists; `*` stands for a map's keys. */
export type FieldTable = Record<string, string[]>;

export interface Changes {
  /** Fields that only v1beta2 has. */
  added?: FieldTable;
  /** Fields that only v1beta1 has. */
  removed?: FieldTable;
  /** The old and the new path of a field. */
  moved?: [from: string, to: string];
}

const names = (list: string): string[] => list.trim().split(/\s+/);

const clusterSpec = (spec: string): FieldTable => ({
  [spec]: names('partition secondaryControlPlaneLoadBalancer'),
  [`${spec}.controlPlaneLoadBalancer`]: names(`
    additionalListeners disableHostsRewrite dnsResolutionCheck healthCheck ingressRules loadBalancerType
    preserveClientIP targetGroupIPType`),
  [`${spec}.network`]: names(
    'additionalControlPlaneIngressRules additionalNodeIngressRules nodePortIngressRuleCidrBlocks',
  ),
  [`${spec}.network.subnets`]: names('parentZoneName resourceID zoneType'),
  [`${spec}.network.vpc`]: names(`
    carrierGatewayId elasticIpPool emptyRoutesDefaultVPCSecurityGroup ipamPool privateDnsHostnameTypeOnLaunch
    secondaryCidrBlocks subnetSchema`),
  [`${spec}.network.vpc.ipv6`]: ['ipamPool'],
  [`${spec}.s3Bucket`]: names('additionalIAMRoles bestEffortDeleteObjects presignedURLDuration'),
});

const launchSettings = names(
  'capacityReservationId capacityReservationPreference instanceMetadataOptions marketType privateDnsName',
);

const instanceSettings = launchSettings.concat(
  names(`
    assignPrimaryIPv6 cpuOptions dynamicHostAllocation hostAffinity hostID networkInterfaceType placementGroupName
    placementGroupPartition`),
);

const machine = (spec: string, status: string[]): Changes => ({
  added: {
    [spec]: [...instanceSettings, 'elasticIpPool', 'securityGroupOverrides'],
    [`${spec}.ignition`]: names('proxy storageType tls'),
    status,
  },
  removed: { [spec]: ['failureDomain'], [`${spec}.subnet`]: ['arn'], [`${spec}.additionalSecurityGroups`]: ['arn'] },
});

const pool = (more: string[]): FieldTable => ({
  spec: ['availabilityZoneSubnetType', 'lifecycleHooks', ...more],
  'spec.awsLaunchTemplate': [...launchSettings, 'enclaveOptions', 'nonRootVolumes'],
});

const role = names('rolePath rolePermissionsBoundary');
const eksConfig = names(
  'boostrapCommandOverride diskSetup files mounts ntp postBootstrapCommands preBootstrapCommands users',
);

/** The identity kinds are absent: their versions are alike. */
export const v1beta1Changes: Record<string, Changes> = {
  AWSCluster: {
    added: {
      ...clusterSpec('spec'),
      'status.bastion': [...instanceSettings, 'ipv6Address', 'publicIPOnLaunch'],
      'status.networkStatus': names('natGatewaysIPs secondaryAPIServerELB'),
      'status.networkStatus.apiServerElb': names(
        'arn elbAttributes elbListeners loadBalancerIPAddressType loadBalancerType',
      ),
      'status.networkStatus.securityGroups.*.ingressRule': names('natGatewaysIPsSource sourceSecurityGroupRoles'),
    },
  },
  AWSClusterTemplate: { added: clusterSpec('spec.template.spec') },
  AWSMachine: machine('spec', ['dedicatedHost']),
  AWSMachineTemplate: machine('spec.template.spec', ['conditions', 'nodeInfo']),
  AWSMachinePool: {
    added: {
      ...pool(names('defaultInstanceWarmup ignition suspendProcesses')),
      'spec.refreshPreferences': names('disable maxHealthyPercentage'),
      status: ['infrastructureMachineKind'],
    },
  },
  AWSManagedMachinePool: {
    added: pool(['nodeRepairConfig', ...role]),
    moved: ['spec.updateConfig.maxUnavailablePrecentage', 'spec.updateConfig.maxUnavailablePercentage'],
  },
  AWSFargateProfile: { added: { spec: role } },
  AWSManagedControlPlane: {
    added: {
      spec: role.concat(
        names('accessConfig accessEntries bootstrapSelfManagedAddons partition restrictPrivateSubnets upgradePolicy'),
      ),
      status: ['version'],
    },
    moved: ['spec.disableVPCCNI', 'spec.vpcCni.disable'],
  },
  EKSConfig: { added: { spec: eksConfig } },
  EKSConfigTemplate: { added: { 'spec.template.spec': eksConfig } },
};
