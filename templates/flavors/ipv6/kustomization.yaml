# The default cluster with IPv6 pods and services, on dual-stack nodes.
resources: [../default]
configMapGenerator:
  - name: ${CLUSTER_NAME}-addons
    behavior: merge
    files: [cloud-config.yaml]
patches:
  - target: { kind: Cluster }
    patch: |
      - op: replace
        path: /spec/clusterNetwork
        value:
          pods: { cidrBlocks: ['${POD_CIDR:=fd00:10:244::/56}'] }
          services: { cidrBlocks: ['${SERVICE_CIDR:=fd00:10:96::/112}'] }
  - target: { kind: AWSCluster }
    patch: |
      - op: add
        path: /spec/network
        value:
          vpc: { ipv6: {} }
          cni:
            cniIngressRules:
              - { description: VXLAN, protocol: udp, fromPort: 4789, toPort: 4789 }
  # Only an instance that is named after its id has an AAAA record.
  - target: { kind: AWSMachineTemplate }
    patch: |
      - op: add
        path: /spec/template/spec/privateDnsName
        value: { hostnameType: resource-name, enableResourceNameDnsARecord: true, enableResourceNameDnsAAAARecord: true }
  - target: { kind: KubeadmControlPlane }
    patch: |
      - op: add
        path: /spec/kubeadmConfigSpec/clusterConfiguration
        value:
          apiServer: { extraArgs: [{ name: bind-address, value: '::' }] }
          scheduler: { extraArgs: [{ name: bind-address, value: '::1' }] }
          controllerManager: { extraArgs: [{ name: bind-address, value: '::1' }, { name: cloud-provider, value: external }] }
      - { op: add, path: /spec/kubeadmConfigSpec/initConfiguration/localAPIEndpoint, value: { advertiseAddress: '::' } }
      - { op: add, path: /spec/kubeadmConfigSpec/joinConfiguration/controlPlane, value: { localAPIEndpoint: { advertiseAddress: '::' } } }
      - { op: add, path: /spec/kubeadmConfigSpec/initConfiguration/nodeRegistration/kubeletExtraArgs/-, value: { name: node-ip, value: '::' } }
      - { op: add, path: /spec/kubeadmConfigSpec/joinConfiguration/nodeRegistration/kubeletExtraArgs/-, value: { name: node-ip, value: '::' } }
  - target: { kind: KubeadmConfigTemplate }
    patch: |
      - { op: add, path: /spec/template/spec/joinConfiguration/nodeRegistration/kubeletExtraArgs/-, value: { name: node-ip, value: '::' } }
