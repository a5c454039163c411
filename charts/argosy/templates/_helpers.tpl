{{- define "argosy.name" -}}
{{- $derived := contains "argosy" .Release.Name | ternary .Release.Name (printf "%s-argosy" .Release.Name) -}}
{{- .Values.fullnameOverride | default $derived | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{- define "argosy.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "argosy.name" .) -}}
{{- end -}}

{{- define "argosy.image" -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion -}}
{{- /* YAML reads 1234567 as a float, which would print as 1.234567e+06. */ -}}
{{- $tag = kindIs "string" $tag | ternary $tag (toJson $tag) -}}
image: "{{ .Values.image.repository }}{{ with .Values.image.digest }}@{{ . }}{{ else }}:{{ $tag }}{{ end }}"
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
{{- $labels := merge (include "argosy.selector" .root | fromYaml) .root.Values.commonLabels -}}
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

{{/* The variables by which a container reaches the outside, and then its own. Takes root and env. */}}
{{- define "argosy.env" -}}
{{- $env := list -}}
{{- with .root.Values.proxy -}}
{{- if or .http .https -}}
  {{- $direct := list .noProxy "localhost,127.0.0.1,.svc,.cluster.local,$(KUBERNETES_SERVICE_HOST)" (print (include "argosy.name" $.root) "-dex") -}}
  {{- range $name, $value := dict "http_proxy" .http "https_proxy" .https "no_proxy" (compact $direct | join ",") -}}
    {{- if $value }}{{ $env = concat $env (list (dict "name" $name "value" $value) (dict "name" (upper $name) "value" $value)) }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- end -}}
{{- if .root.Values.extraAuthorities -}}
  {{- range list "SSL_CERT_FILE" "GIT_SSL_CAINFO" }}{{ $env = append $env (dict "name" . "value" "/etc/argosy-authorities/all.pem") }}{{ end -}}
{{- end -}}
{{- concat $env (.env | default list) | default list | toYaml -}}
{{- end -}}

{{/* Joins the image's authorities and the extra ones in the volume `authorities`. */}}
{{- define "argosy.authorities" -}}
name: authorities
{{ include "argosy.image" . }}
command: [sh, -c, '{ cat /etc/ssl/certs/ca-certificates.crt; echo "$EXTRA"; } > /etc/argosy-authorities/all.pem']
env:
  - {name: EXTRA, value: {{ quote .Values.extraAuthorities }}}
resources: {{- toYaml .Values.renderer.resources | nindent 2 }}
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
volumeMounts:
  - {name: authorities, mountPath: /etc/argosy-authorities}
{{- end -}}

{{/* A container's own mounts, after that of the authorities. Takes root and mounts. */}}
{{- define "argosy.mounts" -}}
{{- $shared := .root.Values.extraAuthorities | empty | ternary list (list (dict "name" "authorities" "mountPath" "/etc/argosy-authorities" "readOnly" true)) -}}
{{- with concat $shared (.mounts | default list) }}{{ toYaml . }}{{ end -}}
{{- end -}}
