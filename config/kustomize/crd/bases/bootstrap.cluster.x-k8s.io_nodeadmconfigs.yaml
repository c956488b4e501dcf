# Written by `make generate`; do not edit.

apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodeadmconfigs.bootstrap.cluster.x-k8s.io
  labels: {cluster.x-k8s.io/provider: infrastructure-aws, cluster.x-k8s.io/v1beta2: v1beta2}
spec:
  group: bootstrap.cluster.x-k8s.io
  scope: Namespaced
  names: {kind: NodeadmConfig, listKind: NodeadmConfigList, plural: nodeadmconfigs, singular: nodeadmconfig, shortNames: [nodeadmc], categories: [cluster-api]}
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
    - {name: DataSecretName, type: string, jsonPath: .status.dataSecretName}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        type: object
        description: Bootstrap data that joins a node to an EKS cluster through nodeadm, as on Amazon Linux 2023.
        properties:
          metadata: {type: object}
          apiVersion: {type: string, description: The API group and version of the object.}
          kind: {type: string, description: The kind of the object.}
          spec:
            type: object
            description: The wanted state.
            properties:
              kubelet:
                type: object
                description: Settings of the kubelet.
                properties:
                  config: {type: object, description: A KubeletConfiguration that is merged over nodeadm's., x-kubernetes-preserve-unknown-fields: true}
                  flags:
                    type: array
                    description: More kubelet flags, such as --node-labels=a=b.
                    items: {type: string}
              containerd:
                type: object
                description: Settings of containerd.
                properties:
                  config: {type: string, description: TOML that is merged over nodeadm's containerd configuration.}
                  baseRuntimeSpec: {type: object, description: An OCI runtime spec that is merged over the default for all containers., x-kubernetes-preserve-unknown-fields: true}
              featureGates:
                type: object
                description: Features of nodeadm to turn on or off.
                additionalProperties: {type: boolean}
              preNodeadmCommands:
                type: array
                description: Commands to run before nodeadm starts the kubelet.
                items: {type: string}
              files:
                type: array
                description: Files to write before the node joins.
                items:
                  type: object
                  required: [path]
                  properties:
                    path: {type: string, description: The full path of the file.}
                    owner: {type: string, description: 'The user and group, such as root:root.'}
                    permissions: {type: string, description: 'The mode in octal, such as 0640.'}
                    encoding: {type: string, description: How the content is encoded. Unset means plain text., enum: [base64, gzip, gzip+base64]}
                    append: {type: boolean, description: Adds to the file if it exists.}
                    content: {type: string, description: 'The content, unless contentFrom is set.'}
                    contentFrom:
                      type: object
                      description: Reads the content from a Secret.
                      required: [secret]
                      properties:
                        secret:
                          type: object
                          description: The Secret to read from.
                          required: [name, key]
                          properties:
                            name: {type: string, description: The name of a Secret in the config's namespace.}
                            key: {type: string, description: The key to read.}
              users:
                type: array
                description: Users to create.
                items:
                  type: object
                  required: [name]
                  properties:
                    name: {type: string, description: The login name.}
                    gecos: {type: string, description: The full name or a comment.}
                    groups: {type: string, description: 'More groups, separated by commas.'}
                    primaryGroup: {type: string, description: The primary group.}
                    homeDir: {type: string, description: The home directory.}
                    inactive: {type: boolean, description: Disables the account.}
                    shell: {type: string, description: The login shell.}
                    passwd: {type: string, description: The hash of the password.}
                    passwdFrom:
                      type: object
                      description: Reads the hash of the password from a Secret.
                      required: [secret]
                      properties:
                        secret:
                          type: object
                          description: The Secret to read from.
                          required: [name, key]
                          properties:
                            name: {type: string, description: The name of a Secret in the config's namespace.}
                            key: {type: string, description: The key to read.}
                    lockPassword: {type: boolean, description: Forbids logging in by password.}
                    sudo: {type: string, description: A sudoers rule for the user.}
                    sshAuthorizedKeys:
                      type: array
                      description: Public keys that may log in as the user.
                      items: {type: string}
              ntp:
                type: object
                description: Time synchronization.
                properties:
                  enabled: {type: boolean, description: Turns time synchronization on.}
                  servers:
                    type: array
                    description: The time servers.
                    items: {type: string}
              diskSetup:
                type: object
                description: How to prepare disks.
                properties:
                  partitions:
                    type: array
                    description: Disks to partition.
                    items:
                      type: object
                      required: [device, layout]
                      properties:
                        device: {type: string, description: The disk.}
                        layout: {type: boolean, description: 'With true, makes one partition over the whole disk; with false, none.'}
                        overwrite: {type: boolean, description: 'Partitions the disk even if it is in use, which destroys its data.'}
                        tableType: {type: string, description: mbr or gpt. Unset means mbr.}
                  filesystems:
                    type: array
                    description: File systems to make.
                    items:
                      type: object
                      required: [device, filesystem, label]
                      properties:
                        device: {type: string, description: The disk or partition.}
                        filesystem: {type: string, description: 'The type, such as ext4.'}
                        label: {type: string, description: The label of the file system.}
                        partition: {type: string, description: 'A partition number, or auto, any or none.'}
                        overwrite: {type: boolean, description: 'Replaces an existing file system, which destroys its data.'}
                        extraOpts:
                          type: array
                          description: More arguments for mkfs.
                          items: {type: string}
              mounts:
                type: array
                description: What to mount, each as the fields of an fstab line.
                items:
                  type: array
                  items: {type: string}
          status:
            type: object
            description: The observed state. Capstan can rebuild it at any time.
            properties:
              ready: {type: boolean, description: True once the bootstrap data has been written.}
              initialization:
                type: object
                description: Tells Cluster API that the bootstrap data can be used.
                properties:
                  dataSecretCreated: {type: boolean, description: True once the Secret exists.}
              dataSecretName: {type: string, description: The Secret that holds the bootstrap data.}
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
