{{- $values := .Values -}}
{{- $configMaps := dict "argosy-notifications-cm" $values.notifications.config -}}
{{- $secrets := dict -}}
{{- if not $values.existingInstallation -}}
  {{- $_ := set $configMaps "argocd-cm" $values.settings -}}
  {{- $_ := set $configMaps "argocd-cmd-params-cm" $values.params -}}
  {{- $_ := set $configMaps "argocd-rbac-cm" $values.policies -}}
  {{- $_ := set $configMaps "argocd-tls-certs-cm" $values.tlsCertificates -}}
  {{- $_ := set $configMaps "argocd-gpg-keys-cm" $values.gpgKeys -}}
  {{- $_ := set $configMaps "argocd-ssh-known-hosts-cm" (dict "ssh_known_hosts" ($values.knownHosts | default (.Files.Get "files/known_hosts"))) -}}
  {{- $secrets = dict "argocd-secret" $values.secrets "argocd-notifications-secret" $values.notifications.secrets -}}
{{- end -}}
{{- range $values.existingSecrets }}{{ $_ := unset $secrets . }}{{ end }}
{{- range $name, $data := $configMaps }}
{{- include "argosy.store" (dict "root" $ "kind" "ConfigMap" "name" $name "data" $data) }}
{{- end }}
{{- range $name, $data := $secrets }}
{{- include "argosy.store" (dict "root" $ "kind" "Secret" "name" $name "data" $data) }}
{{- end }}
