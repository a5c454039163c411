{{- define "argosy.name" -}}
{{- $derived := contains "argosy" .Release.Name | ternary .Release.Name (printf "%s-argosy" .Release.Name) -}}
{{- .Values.fullnameOverride | default $derived | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{- define "argosy.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "argosy.name" .) -}}
{{- end -}}

{{- define "argosy.image" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end -}}

{{- define "argosy.selector" -}}
app.kubernetes.io/name: argosy
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "argosy.dexSelector" -}}
app.kubernetes.io/name: argosy-dex
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Takes root, and optionally name, namespace, labels and annotations. */}}
{{- define "argosy.metadata" -}}
{{- $labels := include "argosy.selector" .root | fromYaml -}}
{{- $_ := set $labels "app.kubernetes.io/version" .root.Chart.AppVersion -}}
{{- $_ := set $labels "app.kubernetes.io/managed-by" .root.Release.Service -}}
metadata:
  name: {{ .name | default (include "argosy.name" .root) | quote }}
  {{- if not .clusterScoped }}
  namespace: {{ .namespace | default .root.Release.Namespace | quote }}
  {{- end }}
  labels: {{- mergeOverwrite $labels (.labels | default dict) | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end -}}

{{/* A ConfigMap or Secret. Takes kind and data beside the metadata's keys. */}}
{{- define "argosy.store" -}}
{{- $data := dict -}}
{{- range $key, $value := .data -}}
{{- $text := kindIs "string" $value | ternary $value (toYaml $value) -}}
{{- $_ := set $data $key (eq $.kind "Secret" | ternary (b64enc $text) $text) -}}
{{- end -}}
{{- $labels := merge (dict "app.kubernetes.io/part-of" "argocd") (.labels | default dict) -}}
{{- if hasKey $labels "argocd.argoproj.io/secret-type" -}}
{{- /* That label would let any setting read the Secret as $name:key. */ -}}
{{- $labels = .labels -}}
{{- end }}
---
apiVersion: v1
kind: {{ .kind }}
{{ include "argosy.metadata" (merge (dict "labels" $labels) (omit . "labels")) }}
{{- with $data }}
data: {{- toJson . | nindent 2 }}
{{- end }}
{{- end -}}
