# An EKS cluster with a managed node group.
resources: [../../parts/eks.yaml, pool.yaml]
