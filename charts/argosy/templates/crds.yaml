{{- /* Templates rather than crds/, which Helm would never upgrade. */ -}}
{{- if and .Values.crds.install (not .Values.existingInstallation) }}
{{- range .Files.Get "files/crds.yaml" | splitList "\n---\n" }}
---
{{ fromYaml . | merge (dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep"))) | toYaml }}
{{- end }}
{{- end }}
