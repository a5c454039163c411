{{- /* A role and its binding. Takes root, kind, name, rules and, for a Role, namespace. */ -}}
{{- define "argosy.grant" -}}
{{- $metadata := include "argosy.metadata" (merge (dict "clusterScoped" (eq .kind "ClusterRole")) .) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
{{ $metadata }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
{{ $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ .name | quote }}}
subjects:
  - kind: ServiceAccount
    name: {{ include "argosy.serviceAccount" .root | quote }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end -}}

{{- /* What Argosy needs for itself: wherever its resources are, and in its own namespace. */ -}}
{{- define "argosy.rules" -}}
resources:
  - apiGroups: [argoproj.io]
    resources:
      - applications
      - applications/finalizers
      - applicationsets
      - applicationsets/finalizers
      - applicationsets/status
    verbs: &all [get, list, watch, create, update, patch, delete]
  - {apiGroups: [argosy.dev], resources: [holds, pins, pinsets, setrollouts], verbs: *all}
  - {apiGroups: [""], resources: [events], verbs: [create, list]}
  - {apiGroups: [""], resources: [configmaps, secrets], verbs: [get]}
control:
  - {apiGroups: [argoproj.io], resources: [appprojects], verbs: *all}
  - {apiGroups: [""], resources: [configmaps, secrets], verbs: *all}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: *all}
  # To see whether Argo CD runs here.
  - {apiGroups: [apps], resources: [deployments, statefulsets], verbs: [list, watch]}
deploy:
  - {apiGroups: ["*"], resources: ["*"], verbs: ["*"]}
{{- end -}}

{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
{{ include "argosy.metadata" (dict "root" . "name" (include "argosy.serviceAccount" .) "annotations" .Values.serviceAccount.annotations) }}
automountServiceAccountToken: false
{{- end }}

{{- if .Values.rbac.create }}
{{- $rules := include "argosy.rules" . | fromYaml }}
{{- $deploy := .Values.rbac.rules | default $rules.deploy }}
{{- $name := include "argosy.name" . }}
{{- /* Outside its namespace, two releases of one name must not collide. */}}
{{- $qualified := printf "%s-%s" .Release.Namespace $name }}
{{- include "argosy.grant" (dict "root" . "kind" "Role" "name" $name "rules" (concat $rules.resources $rules.control)) }}
{{- if .Values.rbac.namespaces }}
{{- range uniq .Values.rbac.namespaces }}
{{- include "argosy.grant" (dict "root" $ "kind" "Role" "name" (print $qualified "-deploy") "namespace" . "rules" $deploy) }}
{{- end }}
{{- range concat .Values.applicationNamespaces .Values.applicationSetNamespaces | uniq }}
{{- include "argosy.grant" (dict "root" $ "kind" "Role" "name" (print $qualified "-applications") "namespace" . "rules" $rules.resources) }}
{{- end }}
{{- else }}
{{- include "argosy.grant" (dict "root" . "kind" "ClusterRole" "name" $qualified "rules" (concat $deploy $rules.resources)) }}
{{- end }}
{{- end }}
