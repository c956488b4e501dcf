apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: capa-leader-elect-role
  namespace: capa-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: capa-leader-elect-rolebinding
  namespace: capa-system
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: capa-leader-elect-role }
subjects:
  - { kind: ServiceAccount, name: capa-controller-manager, namespace: capa-system }
