# Egress stays open: AWS, proxies and workload clusters have no fixed addresses or ports.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: capa-controller-manager
  namespace: capa-system
spec:
  podSelector:
    matchLabels:
      control-plane: capa-controller-manager
  policyTypes: [Ingress]
  ingress:
    # No selector can name the API server, which calls the webhooks.
    - ports: [{ port: webhook-server }]
    - ports: [{ port: metrics }]
      from:
        - namespaceSelector:
            matchLabels: { metrics: enabled }
