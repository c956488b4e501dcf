apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: capstan
spec:
  infrastructure:
    templateRef: { apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSClusterTemplate, name: capstan }
  controlPlane:
    templateRef: { apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: capstan }
    machineInfrastructure:
      templateRef:
        { apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: capstan-control-plane }
  workers:
    machineDeployments:
      - class: worker
        bootstrap:
          templateRef: { apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: capstan }
        infrastructure:
          templateRef:
            { apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachineTemplate, name: capstan-worker }
    machinePools:
      - class: pool
        bootstrap:
          templateRef: { apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: capstan }
        infrastructure:
          templateRef:
            { apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachinePoolTemplate, name: capstan }
  variables:
    - name: region
      required: true
      schema:
        openAPIV3Schema: { type: string, minLength: 1 }
    - name: sshKeyName
      required: false
      schema:
        openAPIV3Schema: { type: string, default: '', description: An EC2 key pair. Empty means none. }
    - name: controlPlaneMachineType
      required: false
      schema:
        openAPIV3Schema: { type: string, default: t3.large }
    - name: nodeMachineType
      required: false
      schema:
        openAPIV3Schema: { type: string, default: t3.large }
    - name: serviceAccountIssuer
      required: false
      schema:
        openAPIV3Schema: { type: boolean, default: false }
  patches:
    - name: serviceAccountIssuer
      enabledIf: '{{ .serviceAccountIssuer }}'
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: AWSClusterTemplate
            matchResources: { infrastructureCluster: true }
          jsonPatches:
            - { op: add, path: /spec/template/spec/serviceAccountIssuer, value: { keyRetention: 24h } }
        - selector:
            apiVersion: controlplane.cluster.x-k8s.io/v1beta2
            kind: KubeadmControlPlaneTemplate
            matchResources: { controlPlane: true }
          jsonPatches:
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/files
              valueFrom:
                template: |
                  - path: /etc/kubernetes/patches/kube-apiserver-issuer+json.json
                    contentFrom:
                      secret: { name: '{{ .builtin.cluster.name }}-service-account-issuer', key: kube-apiserver-patch.json }
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/initConfiguration/patches
              value: { directory: /etc/kubernetes/patches }
            - op: add
              path: /spec/template/spec/kubeadmConfigSpec/joinConfiguration/patches
              value: { directory: /etc/kubernetes/patches }
    - name: variables
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: AWSClusterTemplate
            matchResources: { infrastructureCluster: true }
          jsonPatches:
            - { op: add, path: /spec/template/spec/region, valueFrom: { variable: region } }
            - { op: add, path: /spec/template/spec/sshKeyName, valueFrom: { variable: sshKeyName } }
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: AWSMachineTemplate
            matchResources: { controlPlane: true }
          jsonPatches:
            - { op: add, path: /spec/template/spec/instanceType, valueFrom: { variable: controlPlaneMachineType } }
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: AWSMachineTemplate
            matchResources:
              machineDeploymentClass: { names: [worker] }
          jsonPatches:
            - { op: add, path: /spec/template/spec/instanceType, valueFrom: { variable: nodeMachineType } }
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: AWSMachinePoolTemplate
            matchResources:
              machinePoolClass: { names: [pool] }
          jsonPatches:
            - op: add
              path: /spec/template/spec/awsLaunchTemplate/instanceType
              valueFrom: { variable: nodeMachineType }
            - { op: add, path: /spec/template/spec/awsLaunchTemplate/sshKeyName, valueFrom: { variable: sshKeyName } }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSClusterTemplate
metadata:
  name: capstan
spec:
  template:
    spec:
      controlPlaneLoadBalancer: { loadBalancerType: nlb, healthCheckProtocol: HTTPS }
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: capstan
spec:
  template:
    spec:
      kubeadmConfigSpec:
        clusterConfiguration:
          controllerManager:
            extraArgs: [{ name: cloud-provider, value: external }]
        initConfiguration:
          nodeRegistration: &node
            name: '{{ ds.meta_data.local_hostname }}'
            kubeletExtraArgs: [{ name: cloud-provider, value: external }]
        joinConfiguration:
          nodeRegistration: *node
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata:
  name: capstan-control-plane
spec:
  template:
    spec:
      instanceType: t3.large
      iamInstanceProfile: control-plane.cluster-api-provider-aws.sigs.k8s.io
      rootVolume: { size: 40, type: gp3, encrypted: true }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata:
  name: capstan-worker
spec:
  template:
    spec:
      instanceType: t3.large
      iamInstanceProfile: nodes.cluster-api-provider-aws.sigs.k8s.io
      rootVolume: { size: 40, type: gp3, encrypted: true }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachinePoolTemplate
metadata:
  name: capstan
spec:
  template:
    spec:
      minSize: 0
      maxSize: 100
      awsLaunchTemplate:
        iamInstanceProfile: nodes.cluster-api-provider-aws.sigs.k8s.io
        rootVolume: { size: 40, type: gp3, encrypted: true }
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: capstan
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: '{{ ds.meta_data.local_hostname }}'
          kubeletExtraArgs: [{ name: cloud-provider, value: external }]
