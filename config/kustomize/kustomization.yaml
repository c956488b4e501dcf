# What `make release` builds. ${...} are clusterctl variables. Names are CAPA's, so that an upgrade replaces it in place.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

# A Deployment's selector cannot change, and CAPA's includes this label.
labels:
  - pairs:
      cluster.x-k8s.io/provider: infrastructure-aws
    includeSelectors: true

resources:
  - crd
  - manager/namespace.yaml
  - manager/credentials.yaml
  - manager/deployment.yaml
  - manager/metrics-service.yaml
  - rbac/service-account.yaml
  - rbac/role.yaml
  - rbac/leader-election.yaml
  - webhook/certificate.yaml
  - webhook/manifests.yaml
  - webhook/service.yaml
