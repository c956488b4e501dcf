apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: ${CLUSTER_NAME}-pool-0
spec:
  clusterName: ${CLUSTER_NAME}
  replicas: ${WORKER_MACHINE_COUNT}
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}
      # EKS joins these nodes itself.
      bootstrap: { dataSecretName: '' }
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AWSManagedMachinePool
        name: ${CLUSTER_NAME}-pool-0
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSManagedMachinePool
metadata:
  name: ${CLUSTER_NAME}-pool-0
spec:
  amiType: AL2023_x86_64_STANDARD
  instanceType: ${AWS_NODE_MACHINE_TYPE:=t3.large}
  scaling:
    minSize: 0
    maxSize: ${WORKER_MACHINE_MAX_COUNT:=100}
