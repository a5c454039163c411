{{- /* Templates rather than crds/, which Helm would never upgrade. */ -}}
{{- if .Values.crds.install }}
{{- range .Files.Get "files/crds.yaml" | splitList "\n---\n" }}
{{- $crd := fromYaml . }}
{{- if or (eq $crd.spec.group "argosy.dev") (not $.Values.existingInstallation) }}
---
{{ $crd | merge (dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep"))) | toYaml }}
{{- end }}
{{- end }}
{{- end }}
