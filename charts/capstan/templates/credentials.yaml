{{- with .Values.credentials }}
{{- if gt (len (compact (list .file .existingSecret))) 1 }}
{{- fail "set credentials.file or credentials.existingSecret, not both" }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: capa-controller-manager
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "capstan.labels" $ | nindent 4 }}
  {{- with .roleArn }}
  annotations:
    eks.amazonaws.com/role-arn: {{ quote . }}
  {{- end }}
{{- with .file }}
---
apiVersion: v1
kind: Secret
metadata:
  name: capa-manager-bootstrap-credentials
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "capstan.labels" $ | nindent 4 }}
type: Opaque
data:
  credentials: {{ b64enc . | quote }}
{{- end }}
{{- end }}
