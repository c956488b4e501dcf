# A cluster over three zones behind a network load balancer, with three control plane machines and three workers.
# The Machines name no bootstrap config, so the sandbox writes their bootstrap data.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: demo
spec:
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSCluster, name: demo }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSCluster
metadata:
  name: demo
spec:
  region: eu-west-1
  controlPlaneLoadBalancer:
    loadBalancerType: nlb
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: demo-control-plane-a
  labels: { cluster.x-k8s.io/control-plane: '' }
spec:
  clusterName: demo
  bootstrap: {}
  version: v1.33.0
  failureDomain: eu-west-1a
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: demo-control-plane-a }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachine
metadata:
  name: demo-control-plane-a
spec:
  instanceType: t3.large
  iamInstanceProfile: control-plane.cluster-api-provider-aws.sigs.k8s.io
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: demo-control-plane-b
  labels: { cluster.x-k8s.io/control-plane: '' }
spec:
  clusterName: demo
  bootstrap: {}
  version: v1.33.0
  failureDomain: eu-west-1b
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: demo-control-plane-b }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachine
metadata:
  name: demo-control-plane-b
spec:
  instanceType: t3.large
  iamInstanceProfile: control-plane.cluster-api-provider-aws.sigs.k8s.io
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: demo-control-plane-c
  labels: { cluster.x-k8s.io/control-plane: '' }
spec:
  clusterName: demo
  bootstrap: {}
  version: v1.33.0
  failureDomain: eu-west-1c
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: demo-control-plane-c }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachine
metadata:
  name: demo-control-plane-c
spec:
  instanceType: t3.large
  iamInstanceProfile: control-plane.cluster-api-provider-aws.sigs.k8s.io
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: demo-worker-a
spec:
  clusterName: demo
  bootstrap: {}
  version: v1.33.0
  failureDomain: eu-west-1a
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: demo-worker-a }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachine
metadata:
  name: demo-worker-a
spec:
  instanceType: t3.large
  iamInstanceProfile: nodes.cluster-api-provider-aws.sigs.k8s.io
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: demo-worker-b
spec:
  clusterName: demo
  bootstrap: {}
  version: v1.33.0
  failureDomain: eu-west-1b
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: demo-worker-b }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachine
metadata:
  name: demo-worker-b
spec:
  instanceType: t3.large
  iamInstanceProfile: nodes.cluster-api-provider-aws.sigs.k8s.io
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: demo-worker-c
spec:
  clusterName: demo
  bootstrap: {}
  version: v1.33.0
  failureDomain: eu-west-1c
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: demo-worker-c }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachine
metadata:
  name: demo-worker-c
spec:
  instanceType: t3.large
  iamInstanceProfile: nodes.cluster-api-provider-aws.sigs.k8s.io
