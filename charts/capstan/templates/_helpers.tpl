{{/* clusterctl sees only what has these labels. */}}
{{- define "capstan.labels" -}}
cluster.x-k8s.io/provider: infrastructure-aws
clusterctl.cluster.x-k8s.io: ""
{{- end }}

{{- define "capstan.selector" -}}
cluster.x-k8s.io/provider: infrastructure-aws
control-plane: capa-controller-manager
{{- end }}

{{/*
The objects in the files under kustomize/ that match .glob, moved to the release's namespace and with .labels added.
kustomize/ is a link to config/kustomize, which `helm package` follows.
*/}}
{{- define "capstan.shared" -}}
{{- $files := .root.Files.Glob (print "kustomize/" .glob) }}
{{- if not $files }}
{{- fail (printf "kustomize/%s is missing: use the packaged chart, or a checkout that keeps symbolic links" .glob) }}
{{- end }}
{{- range $path, $_ := $files }}
{{- range regexSplit "(?m)^---\\r?$" ($.root.Files.Get $path) -1 }}
{{- $object := fromYaml . | toJson | replace "capa-system" $.root.Release.Namespace | fromJson }}
{{- $labels := include "capstan.labels" $.root | fromYaml }}
{{- $_ := set $object.metadata "labels" (merge $labels ($object.metadata.labels | default dict) ($.labels | default dict)) }}
{{- if eq $object.kind "CustomResourceDefinition" }}
{{- $_ := set $object.metadata "annotations" (merge (dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false,Prune=false") ($object.metadata.annotations | default dict)) }}
{{- else if eq $object.kind "Service" }}
{{- $_ := set $object.spec "selector" (include "capstan.selector" $.root | fromYaml) }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
{{- end }}
