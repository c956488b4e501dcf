{{- if and .Values.clusterctlInventory (.Capabilities.APIVersions.Has "clusterctl.cluster.x-k8s.io/v1alpha3/Provider") }}
apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3
kind: Provider
metadata:
  name: infrastructure-aws
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "capstan.labels" . | nindent 4 }}
    clusterctl.cluster.x-k8s.io/core: inventory
providerName: aws
type: InfrastructureProvider
version: {{ .Chart.AppVersion | quote }}
{{- end }}
