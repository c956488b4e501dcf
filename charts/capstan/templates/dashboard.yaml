{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: capa-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "capstan.labels" . | fromYaml) .Values.dashboard.labels (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
data:
  capstan.json: {{ .Files.Get "kustomize/optional/dashboard/capstan.json" | quote }}
{{- end }}
