# Written by `make generate`; do not edit.

apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: awsfargateprofiles.infrastructure.cluster.x-k8s.io
  labels: {cluster.x-k8s.io/provider: infrastructure-aws, cluster.x-k8s.io/v1beta2: v1beta2}
  annotations: {cert-manager.io/inject-ca-from: capa-system/capa-serving-cert}
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names: {kind: AWSFargateProfile, listKind: AWSFargateProfileList, plural: awsfargateprofiles, singular: awsfargateprofile, shortNames: [awsfp], categories: [cluster-api]}
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig:
        service: {name: capa-webhook-service, namespace: capa-system, path: /convert}
  versions:
  - name: v1beta1
    served: false
    storage: false
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
  - name: v1beta2
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - {name: Cluster, type: string, jsonPath: .metadata.labels.cluster\.x-k8s\.io/cluster-name}
    - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
    - {name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
    - {name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message', priority: 1}
    - {name: ProfileName, type: string, jsonPath: .spec.profileName}
    - {name: FailureReason, type: string, jsonPath: .status.failureReason, priority: 1}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        type: object
        description: An EKS Fargate profile, which says which of a cluster's pods run without nodes.
        properties:
          metadata: {type: object}
          apiVersion: {type: string, description: The API group and version of the object.}
          kind: {type: string, description: The kind of the object.}
          spec:
            type: object
            description: The wanted state.
            required: [clusterName]
            properties:
              clusterName: {type: string, description: The name of the Cluster that the profile belongs to., minLength: 1}
              profileName: {type: string, description: 'The name in EKS. If unset, one made from the namespace and name is filled in.'}
              subnetIDs:
                type: array
                description: The private subnets that pods run in. Unset means the control plane's.
                items: {type: string}
              selectors:
                type: array
                description: A pod that matches any of these runs on Fargate.
                items:
                  type: object
                  properties:
                    namespace: {type: string, description: The namespace of the pods.}
                    labels:
                      type: object
                      description: Labels that the pods must all have.
                      additionalProperties: {type: string}
              additionalTags:
                type: object
                description: Tags for the profile and a created role.
                additionalProperties: {type: string}
              roleName: {type: string, description: 'The IAM role. If unset, a default name is filled in. With the EKSEnableIAM gate it is created.'}
              rolePath: {type: string, description: The IAM path of a created role.}
              rolePermissionsBoundary: {type: string, description: The ARN of the permissions boundary of a created role.}
          status:
            type: object
            description: The observed state. Capstan can rebuild it at any time.
            properties:
              ready: {type: boolean, description: True while the profile is active., default: false}
              failureReason: {type: string, description: One word for a failure that retrying will not cure.}
              failureMessage: {type: string, description: 'That failure, explained for people.'}
              conditions:
                type: array
                description: The state of each part, with the cause where one is not ready.
                items:
                  type: object
                  required: [type, status, lastTransitionTime]
                  properties:
                    type: {type: string, description: 'What the condition is about, such as Ready.', minLength: 1, maxLength: 256}
                    status: {type: string, description: 'True, False or Unknown.'}
                    severity: {type: string, description: 'How bad a False status is: Error, Warning or Info.', maxLength: 32}
                    reason: {type: string, description: 'The cause, as one word for programs.', minLength: 1, maxLength: 256}
                    message: {type: string, description: 'The cause, and what to do about it, for people.', minLength: 1, maxLength: 10240}
                    lastTransitionTime: {type: string, description: When the status last changed., format: date-time}
                    observedGeneration: {type: integer, description: The metadata.generation that the condition was worked out from., format: int64}
              observedGeneration: {type: integer, description: The metadata.generation that this status describes., format: int64}
