{{- if .Values.dex.enabled }}
{{- $metadata := include "argosy.metadata" (dict "root" . "name" (print (include "argosy.name" .) "-dex") "labels" (include "argosy.dexSelector" . | fromYaml)) }}
apiVersion: apps/v1
kind: Deployment
{{ $metadata }}
spec:
  # Dex keeps its keys and logins in memory.
  replicas: 1
  selector:
    matchLabels: {{- include "argosy.dexSelector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "argosy.dexSelector" . | fromYaml) .Values.commonLabels | toYaml | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- if .Values.extraAuthorities }}
      initContainers:
        - {{ include "argosy.authorities" . | indent 10 | trim }}
      {{- end }}
      containers:
        - name: dex
          image: {{ .Values.dex.image | quote }}
          command: [sh, -c, cp /config/config.yaml /tmp/config.yaml && exec dex serve /tmp/config.yaml]
          {{- $env := prepend .Values.dex.env (dict "name" "DEX_EXPAND_ENV" "value" "false") }}
          env: {{- include "argosy.env" (dict "root" . "env" $env) | nindent 12 }}
          ports:
            - {name: http, containerPort: 5556}
          readinessProbe:
            httpGet: {path: /healthz/ready, port: 5558}
          # Dex does not reload, so a changed configuration restarts it.
          livenessProbe:
            exec: {command: [cmp, /config/config.yaml, /tmp/config.yaml]}
            initialDelaySeconds: 5
            timeoutSeconds: 5
            failureThreshold: 1
          resources: {{- toYaml .Values.dex.resources | nindent 12 }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- include "argosy.mounts" (dict "root" . "mounts" .Values.dex.volumeMounts) | nindent 12 }}
      volumes:
        {{- if .Values.extraAuthorities }}
        - {name: authorities, emptyDir: {}}
        {{- end }}
        {{- with .Values.dex.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
        - {name: config, secret: {secretName: argosy-dex-config}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
{{ $metadata }}
spec:
  selector: {{- include "argosy.dexSelector" . | nindent 4 }}
  ports:
    - {name: http, port: 5556, targetPort: http}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ $metadata }}
spec:
  podSelector:
    matchLabels: {{- include "argosy.dexSelector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: http}]
      from:
        - podSelector:
            matchLabels: {{- include "argosy.selector" . | nindent 14 }}
{{- end }}
