{{- range $name, $plugin := .Values.plugins }}
{{- $manifest := dict "apiVersion" "argoproj.io/v1alpha1" "kind" "ConfigManagementPlugin" "metadata" (dict "name" $name) "spec" $plugin.spec }}
{{- $configMap := printf "%s-plugin-%s" (include "argosy.name" $) $name }}
{{- include "argosy.store" (dict "root" $ "kind" "ConfigMap" "name" $configMap "data" (dict "plugin.yaml" $manifest)) }}
{{- end }}
