# Written by `make generate`; do not edit.

apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: capa-mutating-webhook-configuration
  annotations: {cert-manager.io/inject-ca-from: capa-system/capa-serving-cert}
webhooks:
- name: default.awscluster.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /mutate-infrastructure-cluster-x-k8s-io-v1beta2-awscluster}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsclusters], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: default.awsclustertemplate.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /mutate-infrastructure-cluster-x-k8s-io-v1beta2-awsclustertemplate}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsclustertemplates], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: default.awsmachine.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /mutate-infrastructure-cluster-x-k8s-io-v1beta2-awsmachine}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsmachines], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: default.awsclustercontrolleridentity.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /mutate-infrastructure-cluster-x-k8s-io-v1beta2-awsclustercontrolleridentity}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsclustercontrolleridentities], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: default.awsclusterstaticidentity.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /mutate-infrastructure-cluster-x-k8s-io-v1beta2-awsclusterstaticidentity}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsclusterstaticidentities], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: default.awsclusterroleidentity.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /mutate-infrastructure-cluster-x-k8s-io-v1beta2-awsclusterroleidentity}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsclusterroleidentities], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: default.awsmachinepool.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /mutate-infrastructure-cluster-x-k8s-io-v1beta2-awsmachinepool}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsmachinepools], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: default.awsmanagedcontrolplane.controlplane.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /mutate-controlplane-cluster-x-k8s-io-v1beta2-awsmanagedcontrolplane}
  rules:
  - {apiGroups: [controlplane.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsmanagedcontrolplanes], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: default.awsmanagedcontrolplanetemplate.controlplane.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /mutate-controlplane-cluster-x-k8s-io-v1beta2-awsmanagedcontrolplanetemplate}
  rules:
  - {apiGroups: [controlplane.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsmanagedcontrolplanetemplates], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: default.awsmanagedmachinepool.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /mutate-infrastructure-cluster-x-k8s-io-v1beta2-awsmanagedmachinepool}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsmanagedmachinepools], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: default.awsfargateprofile.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /mutate-infrastructure-cluster-x-k8s-io-v1beta2-awsfargateprofile}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsfargateprofiles], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
---
# Written by `make generate`; do not edit.

apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: capa-validating-webhook-configuration
  annotations: {cert-manager.io/inject-ca-from: capa-system/capa-serving-cert}
webhooks:
- name: validation.awscluster.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-awscluster}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsclusters], operations: [CREATE, UPDATE, DELETE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: validation.awsclustertemplate.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-awsclustertemplate}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsclustertemplates], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: validation.awsmachine.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-awsmachine}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsmachines], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: validation.awsmachinetemplate.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-awsmachinetemplate}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsmachinetemplates], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: validation.awsclustercontrolleridentity.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-awsclustercontrolleridentity}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsclustercontrolleridentities], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: validation.awsclusterstaticidentity.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-awsclusterstaticidentity}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsclusterstaticidentities], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: validation.awsclusterroleidentity.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-awsclusterroleidentity}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsclusterroleidentities], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: validation.awsmachinepool.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-awsmachinepool}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsmachinepools], operations: [CREATE, UPDATE, DELETE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: validation.awsmachinepooltemplate.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-awsmachinepooltemplate}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsmachinepooltemplates], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: validation.awsmanagedcluster.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-awsmanagedcluster}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsmanagedclusters], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: validation.awsmanagedclustertemplate.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-awsmanagedclustertemplate}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsmanagedclustertemplates], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: validation.awsmanagedcontrolplane.controlplane.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-controlplane-cluster-x-k8s-io-v1beta2-awsmanagedcontrolplane}
  rules:
  - {apiGroups: [controlplane.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsmanagedcontrolplanes], operations: [CREATE, UPDATE, DELETE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: validation.awsmanagedcontrolplanetemplate.controlplane.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-controlplane-cluster-x-k8s-io-v1beta2-awsmanagedcontrolplanetemplate}
  rules:
  - {apiGroups: [controlplane.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsmanagedcontrolplanetemplates], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: validation.awsmanagedmachinepool.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-awsmanagedmachinepool}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsmanagedmachinepools], operations: [CREATE, UPDATE, DELETE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: validation.awsmanagedmachinepooltemplate.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-awsmanagedmachinepooltemplate}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsmanagedmachinepooltemplates], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: validation.awsfargateprofile.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-infrastructure-cluster-x-k8s-io-v1beta2-awsfargateprofile}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [awsfargateprofiles], operations: [CREATE, UPDATE, DELETE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: validation.eksconfig.bootstrap.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-bootstrap-cluster-x-k8s-io-v1beta2-eksconfig}
  rules:
  - {apiGroups: [bootstrap.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [eksconfigs], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: validation.eksconfigtemplate.bootstrap.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-bootstrap-cluster-x-k8s-io-v1beta2-eksconfigtemplate}
  rules:
  - {apiGroups: [bootstrap.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [eksconfigtemplates], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: validation.nodeadmconfig.bootstrap.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-bootstrap-cluster-x-k8s-io-v1beta2-nodeadmconfig}
  rules:
  - {apiGroups: [bootstrap.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [nodeadmconfigs], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: validation.nodeadmconfigtemplate.bootstrap.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-bootstrap-cluster-x-k8s-io-v1beta2-nodeadmconfigtemplate}
  rules:
  - {apiGroups: [bootstrap.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [nodeadmconfigtemplates], operations: [CREATE, UPDATE]}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: protection.cluster.aws.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-cluster-x-k8s-io-v1beta2-cluster}
  rules:
  - {apiGroups: [cluster.x-k8s.io], apiVersions: [v1beta2], resources: [clusters], operations: [DELETE]}
  matchConditions:
  - {name: applies, expression: has(oldObject.metadata.annotations) && 'aws.cluster.x-k8s.io/deletion-protection' in oldObject.metadata.annotations}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
- name: protection.machinepool.aws.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: capa-webhook-service, namespace: capa-system, path: /validate-cluster-x-k8s-io-v1beta2-machinepool}
  rules:
  - {apiGroups: [cluster.x-k8s.io], apiVersions: [v1beta2], resources: [machinepools], operations: [DELETE]}
  matchConditions:
  - {name: applies, expression: has(oldObject.metadata.annotations) && 'aws.cluster.x-k8s.io/deletion-protection' in oldObject.metadata.annotations}
  matchPolicy: Equivalent
  failurePolicy: Fail
  sideEffects: None
