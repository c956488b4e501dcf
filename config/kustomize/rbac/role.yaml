# Written by `make generate`; do not edit.

apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: capa-manager-role}
rules:
- {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [awsclusters, awsmachines, awsmachinepools, awsmanagedmachinepools, awsfargateprofiles, awsmanagedclusters, awsclustercontrolleridentities, awsclusterstaticidentities, awsclusterroleidentities], verbs: [get, list, watch, update, patch]}
- {apiGroups: [controlplane.cluster.x-k8s.io], resources: [awsmanagedcontrolplanes], verbs: [get, list, watch, update, patch]}
- {apiGroups: [bootstrap.cluster.x-k8s.io], resources: [eksconfigs, nodeadmconfigs], verbs: [get, list, watch, update, patch]}
- {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [awsmachinetemplates], verbs: [get, list, watch]}
- {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [awsclusters/status, awsmachines/status, awsmachinepools/status, awsmanagedmachinepools/status, awsfargateprofiles/status, awsmanagedclusters/status, awsmachinetemplates/status], verbs: [get, list, watch, update, patch]}
- {apiGroups: [controlplane.cluster.x-k8s.io], resources: [awsmanagedcontrolplanes/status], verbs: [get, list, watch, update, patch]}
- {apiGroups: [bootstrap.cluster.x-k8s.io], resources: [eksconfigs/status, nodeadmconfigs/status], verbs: [get, list, watch, update, patch]}
- {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [awsclustercontrolleridentities], verbs: [create]}
- {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [awsmachines], verbs: [create, delete]}
- {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [awsfargateprofiles], verbs: [delete]}
- {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [awsmachinepools/finalizers, awsclusterstaticidentities/finalizers], verbs: [update]}
- {apiGroups: [controlplane.cluster.x-k8s.io], resources: [awsmanagedcontrolplanes/finalizers], verbs: [update]}
- {apiGroups: [bootstrap.cluster.x-k8s.io], resources: [eksconfigs/finalizers, nodeadmconfigs/finalizers], verbs: [update]}
- {apiGroups: [cluster.x-k8s.io], resources: [clusters, machines, machinepools, machinedeployments, machinesets], verbs: [get, list, watch]}
- {apiGroups: [cluster.x-k8s.io], resources: [machinepools], verbs: [patch]}
- {apiGroups: [cluster.x-k8s.io], resources: [machines], verbs: [delete]}
- {apiGroups: [controlplane.cluster.x-k8s.io], resources: ['*'], verbs: [get, list, watch]}
- {apiGroups: [bootstrap.cluster.x-k8s.io], resources: [kubeadmconfigs], verbs: [get]}
- {apiGroups: [''], resources: [secrets], verbs: [get, list, watch, update, patch, create, delete]}
- {apiGroups: [''], resources: [namespaces], verbs: [get, list, watch]}
- {apiGroups: [''], resources: [events], verbs: [create, patch]}
- {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
- {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
---
# Written by `make generate`; do not edit.

apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: capa-manager-rolebinding}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: capa-manager-role}
subjects:
- {kind: ServiceAccount, name: capa-controller-manager, namespace: capa-system}
