apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capa-manager-role
rules:
  # Our own kinds: finalizers, annotations, filled-in fields and status.
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources:
      - awsclusters
      - awsclusters/status
      - awsmachines
      - awsmachines/status
      - awsmachinetemplates/status
      - awsmachinepools
      - awsmachinepools/status
      - awsmanagedclusters
      - awsmanagedclusters/status
      - awsmanagedmachinepools
      - awsmanagedmachinepools/status
      - awsfargateprofiles
      - awsfargateprofiles/status
      - awsclustercontrolleridentities
      - awsclusterroleidentities
      - awsclusterstaticidentities
    verbs: [get, list, watch, update, patch]
  - apiGroups: [controlplane.cluster.x-k8s.io]
    resources: [awsmanagedcontrolplanes, awsmanagedcontrolplanes/status]
    verbs: [get, list, watch, update, patch]
  - apiGroups: [bootstrap.cluster.x-k8s.io]
    resources: [eksconfigs, eksconfigs/status, nodeadmconfigs, nodeadmconfigs/status]
    verbs: [get, list, watch, update, patch]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [awsmachinetemplates]
    verbs: [get, list, watch]

  # The default identity, and one AWSMachine for each instance of a pool.
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [awsclustercontrolleridentities]
    verbs: [create]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [awsmachines]
    verbs: [create, delete]

  # Nothing else deletes a Fargate profile before its Cluster is gone.
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [awsfargateprofiles]
    verbs: [delete]

  # Some API servers demand this of whoever names these kinds as a blocking owner.
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [awsmachinepools/finalizers, awsclusterstaticidentities/finalizers]
    verbs: [update]
  - apiGroups: [controlplane.cluster.x-k8s.io]
    resources: [awsmanagedcontrolplanes/finalizers]
    verbs: [update]
  - apiGroups: [bootstrap.cluster.x-k8s.io]
    resources: [eksconfigs/finalizers, nodeadmconfigs/finalizers]
    verbs: [update]

  # Cluster API. An autoscaler's count is copied to the MachinePool, and the Machine of a vanished instance is deleted.
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machines, machinepools, machinedeployments, machinesets]
    verbs: [get, list, watch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinepools]
    verbs: [patch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [delete]

  # The Kubernetes version of any provider's control plane.
  - apiGroups: [controlplane.cluster.x-k8s.io]
    resources: ['*']
    verbs: [get, list, watch]

  # The labels and taints of an autoscaled pool's nodes, for scaling from zero.
  - apiGroups: [bootstrap.cluster.x-k8s.io]
    resources: [kubeadmconfigs]
    verbs: [get]

  # Bootstrap data, kubeconfigs and identities' keys. Some API servers demand `delete` of whoever adds an owner.
  - apiGroups: ['']
    resources: [secrets]
    verbs: [get, list, watch, create, update, patch, delete]

  # Labels, for an identity's allowedNamespaces.
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [get, list, watch]

  - apiGroups: ['']
    resources: [events]
    verbs: [create, patch]

  # Checking who asks for metrics.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capa-manager-rolebinding
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: capa-manager-role }
subjects:
  - { kind: ServiceAccount, name: capa-controller-manager, namespace: capa-system }
