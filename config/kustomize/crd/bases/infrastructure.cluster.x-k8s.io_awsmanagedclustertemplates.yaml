# Written by `make generate`; do not edit.

apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: awsmanagedclustertemplates.infrastructure.cluster.x-k8s.io
  labels: {cluster.x-k8s.io/provider: infrastructure-aws, cluster.x-k8s.io/v1beta2: v1beta2}
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names: {kind: AWSManagedClusterTemplate, listKind: AWSManagedClusterTemplateList, plural: awsmanagedclustertemplates, singular: awsmanagedclustertemplate, shortNames: [awsmct], categories: [cluster-api]}
  versions:
  - name: v1beta2
    served: true
    storage: true
    additionalPrinterColumns:
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        type: object
        description: What a ClusterClass makes AWSManagedClusters from.
        properties:
          metadata: {type: object}
          apiVersion: {type: string, description: The API group and version of the object.}
          kind: {type: string, description: The kind of the object.}
          spec:
            type: object
            description: The wanted state.
            required: [template]
            properties:
              template:
                type: object
                description: What Cluster API makes objects from.
                required: [spec]
                properties:
                  metadata:
                    type: object
                    description: Metadata for each object made from the template.
                    properties:
                      labels:
                        type: object
                        description: Labels for each object made from the template.
                        additionalProperties: {type: string}
                      annotations:
                        type: object
                        description: Annotations for each object made from the template.
                        additionalProperties: {type: string}
                  spec:
                    type: object
                    description: The spec of each object made from the template.
                    properties:
                      controlPlaneEndpoint:
                        type: object
                        description: Where clients reach the API server. Filled in if unset.
                        properties:
                          host: {type: string, description: The host of the API server., maxLength: 512}
                          port: {type: integer, description: The port of the API server., format: int32}
