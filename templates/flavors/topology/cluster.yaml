apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
  labels:
    cluster.x-k8s.io/cluster-name: ${CLUSTER_NAME}
spec:
  clusterNetwork:
    pods:
      cidrBlocks:
        - ${POD_CIDR:=192.168.0.0/16}
  topology:
    classRef: { name: capstan }
    version: ${KUBERNETES_VERSION}
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
    workers:
      machineDeployments:
        - class: worker
          name: md-0
          replicas: ${WORKER_MACHINE_COUNT}
    variables:
      - name: region
        value: ${AWS_REGION}
      - name: sshKeyName
        value: ${AWS_SSH_KEY_NAME:=""}
      - name: controlPlaneMachineType
        value: ${AWS_CONTROL_PLANE_MACHINE_TYPE:=t3.large}
      - name: nodeMachineType
        value: ${AWS_NODE_MACHINE_TYPE:=t3.large}
