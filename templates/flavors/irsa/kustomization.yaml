# The default cluster, whose service accounts can assume IAM roles.
resources: [../default]
patches:
  - target: { kind: AWSCluster }
    patch: |
      - { op: add, path: /spec/serviceAccountIssuer, value: { keyRetention: 24h } }
  # Capstan writes this Secret before the first machine is made. kubeadm applies it to the API server's pod.
  - target: { kind: KubeadmControlPlane }
    patch: |
      - op: add
        path: /spec/kubeadmConfigSpec/files
        value:
          - path: /etc/kubernetes/patches/kube-apiserver-issuer+json.json
            contentFrom:
              secret: { name: '${CLUSTER_NAME}-service-account-issuer', key: kube-apiserver-patch.json }
      - { op: add, path: /spec/kubeadmConfigSpec/initConfiguration/patches, value: { directory: /etc/kubernetes/patches } }
      - { op: add, path: /spec/kubeadmConfigSpec/joinConfiguration/patches, value: { directory: /etc/kubernetes/patches } }
