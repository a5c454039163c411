{{- with .Values.monitoring }}
{{- if .serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "argosy.metadata" (dict "root" $ "labels" .serviceMonitor.labels "namespace" .serviceMonitor.namespace) }}
spec:
  jobLabel: app.kubernetes.io/name
  namespaceSelector:
    matchNames: [{{ quote $.Release.Namespace }}]
  selector:
    matchLabels:
      {{- include "argosy.selector" $ | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
      {{- range $field := list "interval" "scrapeTimeout" "honorLabels" "relabelings" "metricRelabelings" }}
      {{- with get $.Values.monitoring.serviceMonitor $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
{{- end }}
{{- if .rules.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "argosy.metadata" (dict "root" $ "labels" .rules.labels) }}
spec: {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .dashboard.enabled }}
{{- $name := print (include "argosy.name" $) "-dashboard" }}
{{- $data := dict "argosy.json" ($.Files.Get "files/dashboard.json") }}
{{- include "argosy.store" (dict "root" $ "kind" "ConfigMap" "name" $name "labels" .dashboard.labels "data" $data) }}
{{- end }}
{{- end }}
