{{- define "argosy.operator" -}}
{{- $values := .Values -}}
{{- $host := $values.listen.address -}}
{{- $host = and (contains ":" $host) (not (hasPrefix "[" $host)) | ternary (printf "[%s]" $host) $host -}}
name: argosy
{{ include "argosy.image" . }}
args:
  - run
  - --namespace={{ .Release.Namespace }}
  - {{ printf "--listen=%s:%d" $host (int $values.listen.port) | quote }}
  - {{ printf "--metrics-listen=%s:%d" $host (int $values.listen.metricsPort) | quote }}
  - --cache-dir={{ $values.scratch.path }}/cache
  - --renderer-socket={{ $values.scratch.path }}/renderer/renderer.sock
  {{- if $values.plugins }}
  - --plugin-dir={{ $values.scratch.path }}/plugins
  {{- end }}
  {{- if $values.insecure }}
  - --insecure
  {{- end }}
  {{- if $values.dex.enabled }}
  - --dex-server=http://{{ include "argosy.name" . }}-dex:5556
  {{- end }}
  {{- $optional := dict "log-format" $values.log.format "log-level" $values.log.level }}
  {{- $_ := set $optional "application-namespaces" (join "," $values.applicationNamespaces) }}
  {{- $_ := set $optional "applicationset-namespaces" (join "," $values.applicationSetNamespaces) }}
  {{- range $flag, $value := $optional }}
  {{- if $value }}
  - {{ printf "--%s=%s" $flag $value | quote }}
  {{- end }}
  {{- end }}
  {{- range $values.extraArgs }}
  - {{ quote . }}
  {{- end }}
{{- $replica := dict "name" "ARGOSY_REPLICA_NAME" "valueFrom" (dict "fieldRef" (dict "fieldPath" "metadata.name")) }}
env: {{- include "argosy.env" (dict "root" . "env" (prepend $values.env $replica)) | nindent 2 }}
envFrom: {{- toYaml $values.envFrom | nindent 2 }}
ports:
  - {name: server, containerPort: {{ int $values.listen.port }}}
  - {name: metrics, containerPort: {{ int $values.listen.metricsPort }}}
readinessProbe:
  httpGet: {path: /readyz, port: metrics}
  periodSeconds: 5
  timeoutSeconds: 5
livenessProbe:
  httpGet: {path: /healthz, port: metrics}
  periodSeconds: 15
  timeoutSeconds: 10
  failureThreshold: 4
resources: {{- toYaml $values.resources | nindent 2 }}
securityContext: {{- toYaml $values.securityContext | nindent 2 }}
volumeMounts:
  - {name: account, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
  - {name: cache, mountPath: {{ $values.scratch.path }}/cache}
  - {name: renderer-socket, mountPath: {{ $values.scratch.path }}/renderer}
  {{- if $values.plugins }}
  - {name: plugin-sockets, mountPath: {{ $values.scratch.path }}/plugins}
  {{- end }}
  - {name: tmp, mountPath: /tmp}
  {{- include "argosy.mounts" (dict "root" . "mounts" $values.volumeMounts) | nindent 2 }}
{{- end -}}

{{- define "argosy.renderer" -}}
{{- $values := .Values -}}
name: renderer
{{- with $values.renderer.image }}
image: {{ quote . }}
imagePullPolicy: {{ $values.image.pullPolicy }}
{{- else }}
{{ include "argosy.image" . }}
{{- end }}
args:
  - renderer
  - --socket={{ $values.scratch.path }}/renderer/renderer.sock
env: {{- include "argosy.env" (dict "root" . "env" $values.renderer.env) | nindent 2 }}
envFrom: {{- toYaml $values.renderer.envFrom | nindent 2 }}
resources: {{- toYaml $values.renderer.resources | nindent 2 }}
securityContext: {{- toYaml $values.securityContext | nindent 2 }}
volumeMounts:
  - {name: renderer-socket, mountPath: {{ $values.scratch.path }}/renderer}
  - {name: renderer-tmp, mountPath: /tmp}
  {{- include "argosy.mounts" (dict "root" . "mounts" $values.renderer.volumeMounts) | nindent 2 }}
{{- end -}}

{{/* Takes root, name and plugin. */}}
{{- define "argosy.plugin" -}}
{{- $values := .root.Values -}}
name: plugin-{{ .name }}
image: {{ .plugin.image | quote }}
command: [/opt/argosy/argosy]
args:
  - renderer
  - --socket={{ $values.scratch.path }}/plugins/{{ .name }}.sock
  - --plugin=/etc/argosy/plugin.yaml
env: {{- include "argosy.env" (dict "root" .root "env" .plugin.env) | nindent 2 }}
resources: {{- .plugin.resources | default $values.renderer.resources | toYaml | nindent 2 }}
securityContext: {{- .plugin.securityContext | default $values.securityContext | toYaml | nindent 2 }}
volumeMounts:
  - {name: plugin-program, mountPath: /opt/argosy, readOnly: true}
  - {name: plugin-sockets, mountPath: {{ $values.scratch.path }}/plugins}
  - {name: plugin-{{ .name }}-config, mountPath: /etc/argosy, readOnly: true}
  - {name: plugin-{{ .name }}-tmp, mountPath: /tmp}
  {{- include "argosy.mounts" (dict "root" .root "mounts" .plugin.volumeMounts) | nindent 2 }}
{{- end -}}

{{/* Hands the plugins a static build, which runs in any image. */}}
{{- define "argosy.pluginInstaller" -}}
name: plugin-installer
{{ include "argosy.image" . }}
command: [cp, /usr/local/libexec/argosy-static, /opt/argosy/argosy]
resources: {{- toYaml .Values.renderer.resources | nindent 2 }}
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
volumeMounts:
  - {name: plugin-program, mountPath: /opt/argosy}
{{- end -}}
