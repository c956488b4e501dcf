apiVersion: v1
kind: Service
metadata:
  name: capa-webhook-service
  namespace: capa-system
spec:
  selector:
    control-plane: capa-controller-manager
  ports:
    - port: 443
      targetPort: webhook-server
