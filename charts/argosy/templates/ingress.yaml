{{- range $suffix, $ingress := dict "" .Values.ingress "-grpc" .Values.grpcIngress }}
{{- with $ingress }}
{{- if .enabled }}
{{- /* Unless they are told, controllers speak plain HTTP/1 to a backend. */}}
{{- $secure := not $.Values.insecure }}
{{- $annotations := dict "nginx.ingress.kubernetes.io/backend-protocol" (print (empty $suffix | ternary "HTTP" "GRPC") ($secure | ternary "S" "")) }}
{{- $_ := set $annotations "alb.ingress.kubernetes.io/backend-protocol" ($secure | ternary "HTTPS" "HTTP") }}
{{- $_ := set $annotations "haproxy.org/server-ssl" (toString $secure) }}
{{- if $suffix }}{{ $_ := set $annotations "alb.ingress.kubernetes.io/backend-protocol-version" "GRPC" }}{{ end }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "argosy.metadata" (dict "root" $ "name" (print (include "argosy.name" $) $suffix) "annotations" (mergeOverwrite $annotations .annotations)) }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - {hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }}}
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "argosy.name" $ | quote }}
                port: {name: {{ $.Values.insecure | ternary "http" "https" }}}
{{- end }}
{{- end }}
{{- end }}
{{- with .Values.httpRoute }}
{{- if .enabled }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
{{ include "argosy.metadata" (dict "root" $ "annotations" .annotations) }}
spec:
  parentRefs: {{- toYaml .parentRefs | nindent 4 }}
  hostnames: {{- toYaml .hostnames | nindent 4 }}
  rules:
    - backendRefs:
        - {name: {{ include "argosy.name" $ | quote }}, port: 80}
{{- end }}
{{- end }}
