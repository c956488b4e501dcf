# A cluster whose workers are an Auto Scaling group, with Spot instances above a base of one on demand.
# The MachinePool names no bootstrap config, so the sandbox writes its bootstrap data.
# Change an override to see a roll, or the replicas to see the group scale.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: pooled
spec:
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSCluster, name: pooled }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSCluster
metadata:
  name: pooled
spec:
  region: eu-west-1
  controlPlaneLoadBalancer:
    loadBalancerType: nlb
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: pooled-workers
spec:
  clusterName: pooled
  replicas: 3
  template:
    spec:
      clusterName: pooled
      version: v1.33.0
      bootstrap: {}
      infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachinePool, name: pooled-workers }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachinePool
metadata:
  name: pooled-workers
spec:
  minSize: 0
  maxSize: 10
  capacityRebalance: true
  awsLaunchTemplate:
    iamInstanceProfile: nodes.cluster-api-provider-aws.sigs.k8s.io
  mixedInstancesPolicy:
    overrides:
      - instanceType: m5.large
      - instanceType: m6i.large
    instancesDistribution:
      onDemandBaseCapacity: 1
      onDemandPercentageAboveBaseCapacity: 0
      spotAllocationStrategy: price-capacity-optimized
  unhealthyNodes:
    replace: true
