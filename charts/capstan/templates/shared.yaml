{{- /* The CRDs are templates, not files in crds/, so that `helm upgrade` updates them. */}}
{{- range list "crd/bases/*" "rbac/{role,leader-election}.yaml" "webhook/*" "manager/metrics-service.yaml" }}
{{- include "capstan.shared" (dict "root" $ "glob" .) }}
{{- end }}

{{- range $value, $name := dict "serviceMonitor" "service-monitor" "alerts" "alerts" "networkPolicy" "network-policy" "verticalPodAutoscaler" "autoscaler" }}
{{- $option := get $.Values $value }}
{{- if $option.enabled }}
{{- include "capstan.shared" (dict "root" $ "glob" (printf "optional/%s/%s.yaml" $name $name) "labels" $option.labels) }}
{{- end }}
{{- end }}
