# An EKS cluster with a MachineDeployment of Amazon Linux 2023 nodes.
resources: [../../parts/eks.yaml, ../../parts/machine-deployment.yaml, nodeadm.yaml]
patches:
  - target: { kind: MachineDeployment }
    patch: |
      - { op: replace, path: /spec/template/spec/bootstrap/configRef/kind, value: NodeadmConfigTemplate }
  # nodeadm reads the instance's user data itself. The data holds no secret.
  - target: { kind: AWSMachineTemplate }
    patch: |
      - { op: add, path: /spec/template/spec/ami, value: { eksLookupType: AmazonLinux2023 } }
      - { op: add, path: /spec/template/spec/cloudInit, value: { insecureSkipSecretsManager: true } }
