# Ignition has no templates, so the node's name is filled in at boot from Flatcar's metadata service.
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  kubeadmConfigSpec:
    format: ignition
    initConfiguration:
      nodeRegistration: { name: private-dns-name }
    joinConfiguration:
      nodeRegistration: { name: private-dns-name }
    preKubeadmCommands:
      - sed -i "s/private-dns-name/$COREOS_EC2_HOSTNAME/" /etc/kubeadm.yml
    ignition:
      containerLinuxConfig:
        additionalConfig: |
          systemd:
            units:
              - name: kubeadm.service
                enabled: true
                dropins:
                  - name: 10-instance-metadata.conf
                    contents: |
                      [Unit]
                      Requires=coreos-metadata.service
                      After=coreos-metadata.service containerd.service
                      [Service]
                      EnvironmentFile=/run/metadata/*
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  template:
    spec:
      format: ignition
      joinConfiguration:
        nodeRegistration: { name: private-dns-name }
      preKubeadmCommands:
        - sed -i "s/private-dns-name/$COREOS_EC2_HOSTNAME/" /etc/kubeadm.yml
      ignition:
        containerLinuxConfig:
          additionalConfig: |
            systemd:
              units:
                - name: kubeadm.service
                  enabled: true
                  dropins:
                    - name: 10-instance-metadata.conf
                      contents: |
                        [Unit]
                        Requires=coreos-metadata.service
                        After=coreos-metadata.service containerd.service
                        [Service]
                        EnvironmentFile=/run/metadata/*
