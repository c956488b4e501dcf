# The variable has no default, so that an upgrade run without it stops instead of wiping the credentials.
apiVersion: v1
kind: Secret
metadata:
  name: capa-manager-bootstrap-credentials
  namespace: capa-system
type: Opaque
data:
  credentials: ${AWS_B64ENCODED_CREDENTIALS}
