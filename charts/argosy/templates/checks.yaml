{{- /* Combinations of values that a schema cannot judge. This file renders nothing. */ -}}
{{- $values := .Values -}}
{{- if $values.existingInstallation -}}
  {{- $given := dict "settings" (omit $values.settings "resource.healthConventions") "notifications.secrets" $values.notifications.secrets -}}
  {{- range $name, $value := merge $given (pick $values "params" "policies" "secrets" "tlsCertificates" "gpgKeys" "knownHosts") -}}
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
{{- $faults := dict
  "ingress.enabled needs ingress.host" (and $values.ingress.enabled (not $values.ingress.host))
  "grpcIngress.enabled needs grpcIngress.host" (and $values.grpcIngress.enabled (not $values.grpcIngress.host))
  "httpRoute.enabled needs httpRoute.parentRefs and insecure" (and $values.httpRoute.enabled (not (and $values.httpRoute.parentRefs $values.insecure)))
  "secrets has no effect while argocd-secret is in existingSecrets" (and $values.secrets (has "argocd-secret" $values.existingSecrets))
  "notifications.secrets has no effect while its Secret is in existingSecrets" (and $values.notifications.secrets (has "argocd-notifications-secret" $values.existingSecrets))
  "serviceAccount.annotations has no effect without serviceAccount.create" (and $values.serviceAccount.annotations (not $values.serviceAccount.create))
  "rbac.rules and rbac.namespaces have no effect without rbac.create" (and (or $values.rbac.rules $values.rbac.namespaces) (not $values.rbac.create))
  "the rules of networkPolicy have no effect without networkPolicy.enabled" (and (or $values.networkPolicy.serverFrom $values.networkPolicy.metricsFrom $values.networkPolicy.egress) (not $values.networkPolicy.enabled))
  "service.nodePorts has no effect with the type ClusterIP" (and $values.service.nodePorts (eq $values.service.type "ClusterIP"))
  "proxy.noProxy has no effect without a proxy" (and $values.proxy.noProxy (not (or $values.proxy.http $values.proxy.https)))
-}}
{{- range $message, $applies := $faults -}}
  {{- if $applies }}{{ fail $message }}{{ end -}}
{{- end -}}
