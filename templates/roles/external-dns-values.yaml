# Values for external-dns's Helm chart. docs/service-accounts.md shows how to make the role.
provider: { name: aws }
txtOwnerId: '${CLUSTER_NAME}'
extraArgs: ['--zone-id-filter=${HOSTED_ZONE_ID}']
serviceAccount: { name: external-dns }
env:
  - { name: AWS_REGION, value: '${AWS_REGION}' }
  - { name: AWS_ROLE_ARN, value: '${ROLE_ARN}' }
  - { name: AWS_WEB_IDENTITY_TOKEN_FILE, value: /var/run/secrets/aws/token }
extraVolumes:
  - name: aws-token
    projected:
      sources:
        - serviceAccountToken: { audience: sts.amazonaws.com, expirationSeconds: 3600, path: token }
extraVolumeMounts:
  - { name: aws-token, mountPath: /var/run/secrets/aws, readOnly: true }
