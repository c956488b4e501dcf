# Written by `make generate`; do not edit.

apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: awsmanagedclusters.infrastructure.cluster.x-k8s.io
  labels: {cluster.x-k8s.io/provider: infrastructure-aws, cluster.x-k8s.io/v1beta2: v1beta2_v1beta3}
  annotations: {cert-manager.io/inject-ca-from: capa-system/capa-serving-cert}
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names: {kind: AWSManagedCluster, listKind: AWSManagedClusterList, plural: awsmanagedclusters, singular: awsmanagedcluster, shortNames: [awsmc], categories: [cluster-api]}
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig:
        service: {name: capa-webhook-service, namespace: capa-system, path: /convert}
  versions:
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
    - {name: Endpoint, type: string, jsonPath: .spec.controlPlaneEndpoint.host, priority: 1}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        type: object
        description: The infrastructure of an EKS cluster. It passes on the control plane's endpoint and zones.
        properties:
          metadata: {type: object}
          apiVersion: {type: string, description: The API group and version of the object.}
          kind: {type: string, description: The kind of the object.}
          spec:
            type: object
            description: The wanted state.
            properties:
              controlPlaneEndpoint:
                type: object
                description: Where clients reach the API server. Filled in if unset.
                properties:
                  host: {type: string, description: The host of the API server., maxLength: 512}
                  port: {type: integer, description: The port of the API server., format: int32}
          status:
            type: object
            description: The observed state. Capstan can rebuild it at any time.
            properties:
              ready: {type: boolean, description: 'True once the AWSManagedControlPlane exists, which then builds the infrastructure.'}
              initialization:
                type: object
                description: Tells Cluster API that the first provisioning is over.
                properties:
                  provisioned: {type: boolean, description: True once the infrastructure has first become ready.}
              failureDomains:
                type: object
                description: The zones that machines can be placed in, by name. In v1beta3 this is a list whose items have a name.
                additionalProperties:
                  type: object
                  properties:
                    controlPlane: {type: boolean, description: Whether control plane machines may be placed here.}
                    attributes:
                      type: object
                      description: Free-form facts about the zone.
                      additionalProperties: {type: string}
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
  - name: v1beta3
    served: true
    storage: false
    subresources:
      status: {}
    additionalPrinterColumns:
    - {name: Cluster, type: string, jsonPath: .metadata.labels.cluster\.x-k8s\.io/cluster-name}
    - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
    - {name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
    - {name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message', priority: 1}
    - {name: Endpoint, type: string, jsonPath: .spec.controlPlaneEndpoint.host, priority: 1}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        type: object
        description: The infrastructure of an EKS cluster. It passes on the control plane's endpoint and zones.
        properties:
          metadata: {type: object}
          apiVersion: {type: string, description: The API group and version of the object.}
          kind: {type: string, description: The kind of the object.}
          spec:
            type: object
            description: The wanted state.
            properties:
              controlPlaneEndpoint:
                type: object
                description: Where clients reach the API server. Filled in if unset.
                properties:
                  host: {type: string, description: The host of the API server., maxLength: 512}
                  port: {type: integer, description: The port of the API server., format: int32}
          status:
            type: object
            description: The observed state. Capstan can rebuild it at any time.
            properties:
              ready: {type: boolean, description: 'True once the AWSManagedControlPlane exists, which then builds the infrastructure.'}
              initialization:
                type: object
                description: Tells Cluster API that the first provisioning is over.
                properties:
                  provisioned: {type: boolean, description: True once the infrastructure has first become ready.}
              failureDomains:
                type: array
                description: The zones that machines can be placed in.
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  type: object
                  required: [name]
                  properties:
                    controlPlane: {type: boolean, description: Whether control plane machines may be placed here.}
                    attributes:
                      type: object
                      description: Free-form facts about the zone.
                      additionalProperties: {type: string}
                    name: {type: string, description: The name of the zone.}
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
