apiVersion: v1
kind: ServiceAccount
metadata:
  name: capa-controller-manager
  namespace: capa-system
  annotations:
    # Becomes `eks.amazonaws.com/role-arn: <the ARN>`, or nothing when the variable is unset.
    ${AWS_CONTROLLER_IAM_ROLE/#arn/eks.amazonaws.com/role-arn: arn}
