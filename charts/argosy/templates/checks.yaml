{{- /* Combinations of values that a schema cannot judge. This file renders nothing. */ -}}
{{- $values := .Values -}}
{{- if $values.existingInstallation -}}
  {{- $given := dict "settings" (omit $values.settings "resource.healthConventions") "notifications.secrets" $values.notifications.secrets -}}
  {{- range $name, $value := merge $given (pick $values "params" "policies" "secrets" "tlsCertificates" "gpgKeys") -}}
    {{- if $value -}}
      {{- fail (printf "%s has no effect with existingInstallation, which leaves Argo CD's ConfigMaps and Secrets as they are: edit those instead" $name) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- if $values.rbac.namespaces -}}
  {{- range concat $values.applicationNamespaces $values.applicationSetNamespaces -}}
    {{- if not (regexMatch "^[a-z0-9-]+$" .) -}}
      {{- fail (printf "the pattern %q needs a watch on all namespaces, which rbac.namespaces does not allow: list the names" .) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- if and $values.ingress.enabled (not $values.ingress.host) -}}
  {{- fail "ingress.enabled needs ingress.host" -}}
{{- end -}}
