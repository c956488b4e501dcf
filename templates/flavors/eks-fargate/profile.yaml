apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSFargateProfile
metadata:
  name: ${CLUSTER_NAME}-fargate-0
spec:
  clusterName: ${CLUSTER_NAME}
  selectors:
    - namespace: default
    # CoreDNS has nowhere else to run.
    - namespace: kube-system
