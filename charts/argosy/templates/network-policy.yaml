{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "argosy.metadata" (dict "root" .) }}
spec:
  podSelector:
    matchLabels: {{- include "argosy.selector" . | nindent 6 }}
  {{- with .Values.networkPolicy.egress }}
  policyTypes: [Ingress, Egress]
  egress: {{- toYaml . | nindent 4 }}
  {{- else }}
  policyTypes: [Ingress]
  {{- end }}
  ingress:
    {{- range $port, $peers := dict "server" .Values.networkPolicy.serverFrom "metrics" .Values.networkPolicy.metricsFrom }}
    - ports: [{port: {{ $port }}}]
      {{- with $peers }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
{{- end }}
