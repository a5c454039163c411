apiVersion: v1
kind: Service
{{ include "argosy.metadata" (dict "root" . "labels" .Values.service.labels "annotations" .Values.service.annotations) }}
spec:
  type: {{ .Values.service.type }}
  {{- range $field := list "loadBalancerClass" "loadBalancerIP" "loadBalancerSourceRanges" "externalTrafficPolicy" "ipFamilyPolicy" "sessionAffinity" }}
  {{- with get $.Values.service $field }}
  {{ $field }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  selector: {{- include "argosy.selector" . | nindent 4 }}
  ports:
    {{- range $name, $port := dict "http" 80 "https" 443 }}
    - name: {{ $name }}
      port: {{ $port }}
      targetPort: server
      {{- with get $.Values.service.nodePorts $name }}
      nodePort: {{ int . }}
      {{- end }}
    {{- end }}
---
# Apart, so that a load balancer in front of the first does not publish the metrics.
apiVersion: v1
kind: Service
{{ include "argosy.metadata" (dict "root" . "name" (print (include "argosy.name" .) "-metrics") "labels" (dict "app.kubernetes.io/component" "metrics")) }}
spec:
  clusterIP: None
  selector: {{- include "argosy.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ int .Values.listen.metricsPort }}, targetPort: metrics}
