apiVersion: v1
kind: Service
{{ include "argosy.metadata" (dict "root" . "annotations" .Values.service.annotations) }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "argosy.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: server}
    - {name: https, port: 443, targetPort: server}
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
