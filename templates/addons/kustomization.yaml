# What Cluster API applies to a self-managed cluster once its API server answers.
resources: [resource-set.yaml]
configMapGenerator:
  - name: ${CLUSTER_NAME}-addons
    files: [cloud-config.yaml, cloud-controller.yaml, ebs.yaml]
    options: { disableNameSuffixHash: true }
