apiVersion: v1
kind: Service
metadata:
  name: capa-metrics-service
  namespace: capa-system
spec:
  selector:
    control-plane: capa-controller-manager
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
