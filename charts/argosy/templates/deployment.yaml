{{- $values := .Values -}}
{{- $sidecars := list "renderer" -}}
{{- range $name, $_ := $values.plugins }}{{ $sidecars = append $sidecars (print "plugin-" $name) }}{{ end -}}
apiVersion: apps/v1
kind: Deployment
{{ include "argosy.metadata" (dict "root" .) }}
spec:
  replicas: {{ int $values.replicas }}
  selector:
    matchLabels: {{- include "argosy.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "argosy.selector" . | fromYaml) $values.podLabels $values.commonLabels | toYaml | nindent 8 }}
      annotations:
        argosy.dev/read-at-start: {{ pick $values "params" "plugins" | toJson | sha256sum }}
        kubectl.kubernetes.io/default-container: argosy
        # These clouds' webhooks would otherwise give their tokens to every container.
        eks.amazonaws.com/skip-containers: {{ join "," $sidecars }}
        azure.workload.identity/skip-containers: {{ join ";" $sidecars }}
        {{- with $values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ include "argosy.serviceAccount" . | quote }}
      # Only the operator's container mounts the token, from the volume `account`.
      automountServiceAccountToken: false
      # A Service named argosy would set ARGOSY_* variables.
      enableServiceLinks: false
      securityContext: {{- toYaml $values.podSecurityContext | nindent 8 }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $values $field }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- range $values.topologySpreadConstraints }}
        - {{ merge (deepCopy .) (dict "labelSelector" (dict "matchLabels" (include "argosy.selector" $ | fromYaml))) | toJson }}
        {{- else }}
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "argosy.selector" . | nindent 14 }}
        {{- end }}
      {{- if or $values.plugins $values.initContainers $values.extraAuthorities }}
      initContainers:
        {{- if $values.extraAuthorities }}
        - {{ include "argosy.authorities" . | indent 10 | trim }}
        {{- end }}
        {{- if $values.plugins }}
        - {{ include "argosy.pluginInstaller" . | indent 10 | trim }}
        {{- end }}
        {{- with $values.initContainers }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- end }}
      containers:
        - {{ include "argosy.operator" . | indent 10 | trim }}
        - {{ include "argosy.renderer" . | indent 10 | trim }}
        {{- range $name, $plugin := $values.plugins }}
        - {{ include "argosy.plugin" (dict "root" $ "name" $name "plugin" $plugin) | indent 10 | trim }}
        {{- end }}
        {{- with $values.extraContainers }}{{ toYaml . | nindent 8 }}{{ end }}
      volumes:
        {{- if $values.extraAuthorities }}
        - {name: authorities, emptyDir: {}}
        {{- end }}
        - name: account
          projected:
            sources:
              - serviceAccountToken: {path: token, expirationSeconds: 3600}
              - configMap:
                  name: kube-root-ca.crt
                  items: [{key: ca.crt, path: ca.crt}]
              - downwardAPI:
                  items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]
        - name: cache
          {{- toYaml $values.scratch.volume | nindent 10 }}
        - {name: tmp, emptyDir: {}}
        - {name: renderer-socket, emptyDir: {}}
        - {name: renderer-tmp, emptyDir: {}}
        {{- if $values.plugins }}
        - {name: plugin-program, emptyDir: {}}
        - {name: plugin-sockets, emptyDir: {}}
        {{- end }}
        {{- range $name, $_ := $values.plugins }}
        - {name: plugin-{{ $name }}-tmp, emptyDir: {}}
        - {name: plugin-{{ $name }}-config, configMap: {name: {{ include "argosy.name" $ }}-plugin-{{ $name }}}}
        {{- end }}
        {{- with $values.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
