# An EKS cluster with a managed node group, and a second one that takes its settings from a NodeadmConfig.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: demo
spec:
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSManagedCluster, name: demo }
  controlPlaneRef: { apiGroup: controlplane.cluster.x-k8s.io, kind: AWSManagedControlPlane, name: demo }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSManagedCluster
metadata:
  name: demo
spec: {}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: AWSManagedControlPlane
metadata:
  name: demo
spec:
  region: eu-west-1
  version: v1.33.0
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: general
spec:
  clusterName: demo
  replicas: 2
  template:
    spec:
      clusterName: demo
      version: v1.33.0
      bootstrap: { dataSecretName: '' }
      infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSManagedMachinePool, name: general }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSManagedMachinePool
metadata:
  name: general
spec:
  instanceType: m6i.large
  scaling: { minSize: 1, maxSize: 5 }
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: batch
spec:
  clusterName: demo
  replicas: 1
  template:
    spec:
      clusterName: demo
      version: v1.33.0
      bootstrap:
        configRef: { apiGroup: bootstrap.cluster.x-k8s.io, kind: NodeadmConfig, name: batch }
      infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSManagedMachinePool, name: batch }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSManagedMachinePool
metadata:
  name: batch
spec:
  amiType: AL2023_x86_64_STANDARD
  capacityType: spot
  taints:
    - { key: workload, value: batch, effect: no-schedule }
  awsLaunchTemplate:
    instanceType: c6i.xlarge
    rootVolume: { size: 80, encrypted: true }
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: NodeadmConfig
metadata:
  name: batch
spec:
  kubelet:
    config: { shutdownGracePeriod: 60s }
