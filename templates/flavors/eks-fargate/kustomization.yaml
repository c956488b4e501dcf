# An EKS cluster without nodes: pods of two namespaces run on Fargate.
resources: [../../parts/eks.yaml, profile.yaml]
