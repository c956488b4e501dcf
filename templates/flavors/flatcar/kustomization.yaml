# The default cluster on Flatcar, which boots from Ignition data in an S3 bucket.
resources: [../default]
patches:
  - target: { kind: AWSCluster }
    patch: |
      - op: add
        path: /spec/imageLookupBaseOS
        value: flatcar-stable
      - op: add
        path: /spec/s3Bucket
        value:
          name: ${AWS_S3_BUCKET_NAME}
          controlPlaneIAMInstanceProfile: control-plane.cluster-api-provider-aws.sigs.k8s.io
          nodesIAMInstanceProfiles: [nodes.cluster-api-provider-aws.sigs.k8s.io]
  - path: kubeadm.yaml
