{{- range $type, $entries := dict "repository" .Values.repositories "repo-creds" .Values.credentialTemplates }}
{{- range $name, $data := $entries }}
{{- $secret := printf "%s-%s-%s" (include "argosy.name" $) $type $name }}
{{- $labels := dict "argocd.argoproj.io/secret-type" $type }}
{{- include "argosy.store" (dict "root" $ "kind" "Secret" "name" $secret "labels" $labels "data" $data) }}
{{- end }}
{{- end }}
