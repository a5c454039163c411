{{- $clusters := deepCopy .Values.clusters -}}
{{- $home := .Values.inCluster -}}
{{- /* Without rights in the whole cluster, Argosy must know to watch namespace by namespace. */ -}}
{{- if or $home.labels $home.annotations (and .Values.rbac.namespaces (not .Values.existingInstallation)) -}}
  {{- $derived := dict "server" "https://kubernetes.default.svc" "namespaces" .Values.rbac.namespaces -}}
  {{- $_ := set $clusters "in-cluster" (merge (get $clusters "in-cluster" | default dict) $derived (deepCopy $home)) -}}
{{- end -}}
{{- range $name, $cluster := $clusters }}
{{- $data := merge (omit $cluster "labels" "annotations" "config" "namespaces") (dict "name" $name) }}
{{- $config := $cluster.config | default dict }}
{{- $_ := set $data "config" (kindIs "string" $config | ternary $config (toJson $config)) }}
{{- with $cluster.namespaces }}{{ $_ := set $data "namespaces" (join "," .) }}{{ end }}
{{- $secret := printf "%s-cluster-%s" (include "argosy.name" $) $name }}
{{- $labels := merge (dict "argocd.argoproj.io/secret-type" "cluster") ($cluster.labels | default dict) }}
{{- include "argosy.store" (dict "root" $ "kind" "Secret" "name" $secret "labels" $labels "annotations" $cluster.annotations "data" $data) }}
{{- end }}
