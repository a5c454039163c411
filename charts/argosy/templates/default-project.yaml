{{- /* A hook, as its CRD arrives in the same release, and so that an uninstall leaves it. */ -}}
{{- if and .Values.defaultProject.create (not .Values.existingInstallation) }}
{{- $served := .Capabilities.APIVersions.Has "argoproj.io/v1alpha1/AppProject" }}
{{- if not (and $served (lookup "argoproj.io/v1alpha1" "AppProject" .Release.Namespace "default")) }}
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: default
  namespace: {{ .Release.Namespace | quote }}
  annotations:
    helm.sh/hook: post-install
    # Where Argosy deploys this chart, the lookup above finds nothing.
    argosy.dev/create-only: "true"
    # Not the default policy, which deletes an existing project first.
    helm.sh/hook-delete-policy: hook-failed
spec: {{- toYaml .Values.defaultProject.spec | nindent 2 }}
{{- end }}
{{- end }}
