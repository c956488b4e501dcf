# Grafana's sidecar loads ConfigMaps with this label. The JSON file can also be imported by hand.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: capa-dashboard
    namespace: capa-system
    files: [capstan.json]
    options:
      disableNameSuffixHash: true
      labels: { grafana_dashboard: '1' }
