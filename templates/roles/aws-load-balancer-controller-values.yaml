# Values for the AWS Load Balancer Controller's Helm chart. docs/service-accounts.md shows how to make the role.
clusterName: '${CLUSTER_NAME}'
region: '${AWS_REGION}'
vpcId: '${VPC_ID}'
serviceAccount: { name: aws-load-balancer-controller }
env:
  AWS_ROLE_ARN: '${ROLE_ARN}'
  AWS_WEB_IDENTITY_TOKEN_FILE: /var/run/secrets/aws/token
extraVolumes:
  - name: aws-token
    projected:
      sources:
        - serviceAccountToken: { audience: sts.amazonaws.com, expirationSeconds: 3600, path: token }
extraVolumeMounts:
  - { name: aws-token, mountPath: /var/run/secrets/aws, readOnly: true }
