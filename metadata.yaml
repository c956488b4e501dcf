# The Cluster API contract of each release series. Those before 3.0 are CAPA's: clusterctl looks up the installed
# series here when it upgrades.
apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3
kind: Metadata
releaseSeries:
  - { major: 1, minor: 0, contract: v1beta1 }
  - { major: 1, minor: 1, contract: v1beta1 }
  - { major: 1, minor: 2, contract: v1beta1 }
  - { major: 1, minor: 3, contract: v1beta1 }
  - { major: 1, minor: 4, contract: v1beta1 }
  - { major: 1, minor: 5, contract: v1beta1 }
  - { major: 2, minor: 0, contract: v1beta1 }
  - { major: 2, minor: 1, contract: v1beta1 }
  - { major: 2, minor: 2, contract: v1beta1 }
  - { major: 2, minor: 3, contract: v1beta1 }
  - { major: 2, minor: 4, contract: v1beta1 }
  - { major: 2, minor: 5, contract: v1beta1 }
  - { major: 2, minor: 6, contract: v1beta1 }
  - { major: 2, minor: 7, contract: v1beta1 }
  - { major: 2, minor: 8, contract: v1beta1 }
  - { major: 2, minor: 9, contract: v1beta1 }
  - { major: 2, minor: 10, contract: v1beta1 }
  - { major: 2, minor: 11, contract: v1beta1 }
  - { major: 2, minor: 12, contract: v1beta1 }
  - { major: 2, minor: 13, contract: v1beta1 }
  - { major: 3, minor: 0, contract: v1beta2 }
