apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: capa-controller-manager
  namespace: capa-system
spec:
  targetRef: { apiVersion: apps/v1, kind: Deployment, name: capa-controller-manager }
  # Only new pods are resized: evicting the only replica would take the webhooks down.
  updatePolicy: { updateMode: Initial }
  resourcePolicy:
    containerPolicies:
      - containerName: manager
        controlledValues: RequestsOnly
        minAllowed: { cpu: 50m, memory: 128Mi }
        maxAllowed: { cpu: '2', memory: 4Gi }
