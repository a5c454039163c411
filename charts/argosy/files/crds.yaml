apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/name: applications.argoproj.io
  name: applications.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: Application
    listKind: ApplicationList
    plural: applications
    shortNames:
    - app
    - apps
    singular: application
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.sync.status
      name: Sync Status
      type: string
    - jsonPath: .status.health.status
      name: Health Status
      type: string
    - jsonPath: .status.sync.revision
      name: Revision
      priority: 10
      type: string
    - jsonPath: .spec.project
      name: Project
      priority: 10
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          operation:
            description: A request to sync. It is removed when the sync ends.
            properties:
              info:
                description: Notes to keep with the operation.
                items:
                  properties:
                    name:
                      type: string
                    value:
                      type: string
                  required:
                  - name
                  - value
                  type: object
                type: array
              initiatedBy:
                properties:
                  automated:
                    description: True when the sync policy started it.
                    type: boolean
                  username:
                    type: string
                type: object
              retry:
                properties:
                  backoff:
                    properties:
                      duration:
                        description: The first wait, in seconds or as a duration such
                          as `2m`.
                        type: string
                      factor:
                        description: What each wait is multiplied by.
                        format: int64
                        type: integer
                      maxDuration:
                        description: The longest wait.
                        type: string
                    type: object
                  limit:
                    description: How many times to retry. A negative number means
                      without end.
                    format: int64
                    type: integer
                  refresh:
                    description: Retries with the newest revision in place of the
                      one that failed.
                    type: boolean
                type: object
              sync:
                properties:
                  autoHealAttemptsCount:
                    description: How many times in a row self-heal has run.
                    format: int64
                    type: integer
                  dryRun:
                    description: Changes nothing.
                    type: boolean
                  manifests:
                    description: Manifests to sync in place of any source.
                    items:
                      type: string
                    type: array
                  prune:
                    description: Deletes objects that have left the source.
                    type: boolean
                  resources:
                    description: Syncs only these objects.
                    items:
                      properties:
                        group:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    type: array
                  revision:
                    description: Used in place of the source's target revision.
                    type: string
                  revisions:
                    description: One revision for each of several sources.
                    items:
                      type: string
                    type: array
                  source:
                    description: Used in place of the Application's source, as in
                      a rollback.
                    properties:
                      chart:
                        description: The chart's name, when the URL is a Helm repository.
                        type: string
                      directory:
                        description: Reads plain YAML, JSON and Jsonnet files.
                        properties:
                          exclude:
                            description: Skips files that match this glob.
                            type: string
                          include:
                            description: Reads only files that match this glob.
                            type: string
                          jsonnet:
                            properties:
                              extVars:
                                description: External variables.
                                items:
                                  properties:
                                    code:
                                      description: Evaluates the value as Jsonnet.
                                      type: boolean
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                type: array
                              libs:
                                description: Folders to import from, relative to the
                                  repository's root.
                                items:
                                  type: string
                                type: array
                              tlas:
                                description: Top-level arguments.
                                items:
                                  properties:
                                    code:
                                      description: Evaluates the value as Jsonnet.
                                      type: boolean
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                type: array
                            type: object
                          recurse:
                            description: Reads subfolders too.
                            type: boolean
                        type: object
                      helm:
                        description: Renders with Helm.
                        properties:
                          apiVersions:
                            description: Used in place of the destination's API versions.
                            items:
                              type: string
                            type: array
                          fileParameters:
                            description: Single values read from files.
                            items:
                              properties:
                                name:
                                  type: string
                                path:
                                  type: string
                              type: object
                            type: array
                          ignoreMissingValueFiles:
                            description: Skips value files that do not exist.
                            type: boolean
                          kubeVersion:
                            description: Used in place of the destination's Kubernetes
                              version.
                            type: string
                          namespace:
                            description: The release's namespace. The default is the
                              destination's.
                            type: string
                          parameters:
                            description: Single values, which win over all others.
                            items:
                              properties:
                                forceString:
                                  description: Keeps Helm from reading the value as
                                    a number or boolean.
                                  type: boolean
                                name:
                                  type: string
                                value:
                                  type: string
                              type: object
                            type: array
                          passCredentials:
                            description: Sends the repository's credentials to other
                              hosts too.
                            type: boolean
                          releaseName:
                            description: The default is the Application's name.
                            type: string
                          skipCrds:
                            description: Leaves out the chart's `crds` folder.
                            type: boolean
                          skipSchemaValidation:
                            description: Does not check values against the chart's
                              schema.
                            type: boolean
                          skipTests:
                            description: Leaves out the chart's tests.
                            type: boolean
                          valueFiles:
                            description: Value files, of which later ones win.
                            items:
                              type: string
                            type: array
                          values:
                            description: Values as YAML text. They win over value
                              files.
                            type: string
                          valuesObject:
                            description: Values as an object. It replaces `values`.
                            x-kubernetes-preserve-unknown-fields: true
                          version:
                            description: The major version of Helm.
                            type: string
                        type: object
                      kustomize:
                        description: Renders with Kustomize.
                        properties:
                          apiVersions:
                            description: The API versions for charts that Kustomize
                              renders.
                            items:
                              type: string
                            type: array
                          commonAnnotations:
                            additionalProperties:
                              type: string
                            type: object
                          commonAnnotationsEnvsubst:
                            description: Expands build variables in common annotations.
                            type: boolean
                          commonLabels:
                            additionalProperties:
                              type: string
                            type: object
                          components:
                            description: Components added to those of the kustomization.
                            items:
                              type: string
                            type: array
                          forceCommonAnnotations:
                            description: Overwrites common annotations that the kustomization
                              already has.
                            type: boolean
                          forceCommonLabels:
                            description: Overwrites common labels that the kustomization
                              already has.
                            type: boolean
                          ignoreMissingComponents:
                            description: Skips components that do not exist.
                            type: boolean
                          images:
                            description: Image overrides, as `[old=]new[:tag]`.
                            items:
                              type: string
                            type: array
                          kubeVersion:
                            description: The Kubernetes version for charts that Kustomize
                              renders.
                            type: string
                          labelIncludeTemplates:
                            description: With `labelWithoutSelector`, still labels
                              pod templates.
                            type: boolean
                          labelWithoutSelector:
                            description: Keeps common labels out of selectors and
                              pod templates.
                            type: boolean
                          namePrefix:
                            type: string
                          nameSuffix:
                            type: string
                          namespace:
                            description: The namespace to set on every object.
                            type: string
                          patches:
                            description: Patches added to those of the kustomization.
                            items:
                              properties:
                                options:
                                  additionalProperties:
                                    type: boolean
                                  type: object
                                patch:
                                  description: The patch itself.
                                  type: string
                                path:
                                  description: A file that holds the patch.
                                  type: string
                                target:
                                  properties:
                                    annotationSelector:
                                      type: string
                                    group:
                                      type: string
                                    kind:
                                      type: string
                                    labelSelector:
                                      type: string
                                    name:
                                      type: string
                                    namespace:
                                      type: string
                                    version:
                                      type: string
                                  type: object
                              type: object
                            type: array
                          replicas:
                            description: Replica counts by workload name.
                            items:
                              properties:
                                count:
                                  x-kubernetes-int-or-string: true
                                name:
                                  type: string
                              required:
                              - name
                              - count
                              type: object
                            type: array
                          version:
                            description: Picks one of the Kustomize versions that
                              `argocd-cm` lists.
                            type: string
                        type: object
                      name:
                        description: A name to show for this source.
                        type: string
                      path:
                        description: The folder within the repository.
                        type: string
                      plugin:
                        description: Renders with a plugin.
                        properties:
                          env:
                            description: Variables that the plugin sees with the prefix
                              `ARGOCD_ENV_`.
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          name:
                            description: Empty picks the plugin whose discovery rule
                              matches.
                            type: string
                          parameters:
                            items:
                              properties:
                                array:
                                  items:
                                    type: string
                                  type: array
                                map:
                                  additionalProperties:
                                    type: string
                                  type: object
                                name:
                                  type: string
                                string:
                                  type: string
                              type: object
                            type: array
                        type: object
                      ref:
                        description: Lets other sources read value files from this
                          one, as `$REF/path`.
                        type: string
                      repoURL:
                        description: A Git repository, a Helm repository or an OCI
                          artifact.
                        type: string
                      tagPrefix:
                        description: Only tags that start with this count, and `targetRevision`
                          is about the rest of their names.
                        type: string
                      targetRevision:
                        description: A branch, tag, commit, version or version range.
                          Empty means HEAD.
                        type: string
                    required:
                    - repoURL
                    type: object
                  sources:
                    description: Used in place of the Application's sources.
                    items:
                      properties:
                        chart:
                          description: The chart's name, when the URL is a Helm repository.
                          type: string
                        directory:
                          description: Reads plain YAML, JSON and Jsonnet files.
                          properties:
                            exclude:
                              description: Skips files that match this glob.
                              type: string
                            include:
                              description: Reads only files that match this glob.
                              type: string
                            jsonnet:
                              properties:
                                extVars:
                                  description: External variables.
                                  items:
                                    properties:
                                      code:
                                        description: Evaluates the value as Jsonnet.
                                        type: boolean
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                libs:
                                  description: Folders to import from, relative to
                                    the repository's root.
                                  items:
                                    type: string
                                  type: array
                                tlas:
                                  description: Top-level arguments.
                                  items:
                                    properties:
                                      code:
                                        description: Evaluates the value as Jsonnet.
                                        type: boolean
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                              type: object
                            recurse:
                              description: Reads subfolders too.
                              type: boolean
                          type: object
                        helm:
                          description: Renders with Helm.
                          properties:
                            apiVersions:
                              description: Used in place of the destination's API
                                versions.
                              items:
                                type: string
                              type: array
                            fileParameters:
                              description: Single values read from files.
                              items:
                                properties:
                                  name:
                                    type: string
                                  path:
                                    type: string
                                type: object
                              type: array
                            ignoreMissingValueFiles:
                              description: Skips value files that do not exist.
                              type: boolean
                            kubeVersion:
                              description: Used in place of the destination's Kubernetes
                                version.
                              type: string
                            namespace:
                              description: The release's namespace. The default is
                                the destination's.
                              type: string
                            parameters:
                              description: Single values, which win over all others.
                              items:
                                properties:
                                  forceString:
                                    description: Keeps Helm from reading the value
                                      as a number or boolean.
                                    type: boolean
                                  name:
                                    type: string
                                  value:
                                    type: string
                                type: object
                              type: array
                            passCredentials:
                              description: Sends the repository's credentials to other
                                hosts too.
                              type: boolean
                            releaseName:
                              description: The default is the Application's name.
                              type: string
                            skipCrds:
                              description: Leaves out the chart's `crds` folder.
                              type: boolean
                            skipSchemaValidation:
                              description: Does not check values against the chart's
                                schema.
                              type: boolean
                            skipTests:
                              description: Leaves out the chart's tests.
                              type: boolean
                            valueFiles:
                              description: Value files, of which later ones win.
                              items:
                                type: string
                              type: array
                            values:
                              description: Values as YAML text. They win over value
                                files.
                              type: string
                            valuesObject:
                              description: Values as an object. It replaces `values`.
                              x-kubernetes-preserve-unknown-fields: true
                            version:
                              description: The major version of Helm.
                              type: string
                          type: object
                        kustomize:
                          description: Renders with Kustomize.
                          properties:
                            apiVersions:
                              description: The API versions for charts that Kustomize
                                renders.
                              items:
                                type: string
                              type: array
                            commonAnnotations:
                              additionalProperties:
                                type: string
                              type: object
                            commonAnnotationsEnvsubst:
                              description: Expands build variables in common annotations.
                              type: boolean
                            commonLabels:
                              additionalProperties:
                                type: string
                              type: object
                            components:
                              description: Components added to those of the kustomization.
                              items:
                                type: string
                              type: array
                            forceCommonAnnotations:
                              description: Overwrites common annotations that the
                                kustomization already has.
                              type: boolean
                            forceCommonLabels:
                              description: Overwrites common labels that the kustomization
                                already has.
                              type: boolean
                            ignoreMissingComponents:
                              description: Skips components that do not exist.
                              type: boolean
                            images:
                              description: Image overrides, as `[old=]new[:tag]`.
                              items:
                                type: string
                              type: array
                            kubeVersion:
                              description: The Kubernetes version for charts that
                                Kustomize renders.
                              type: string
                            labelIncludeTemplates:
                              description: With `labelWithoutSelector`, still labels
                                pod templates.
                              type: boolean
                            labelWithoutSelector:
                              description: Keeps common labels out of selectors and
                                pod templates.
                              type: boolean
                            namePrefix:
                              type: string
                            nameSuffix:
                              type: string
                            namespace:
                              description: The namespace to set on every object.
                              type: string
                            patches:
                              description: Patches added to those of the kustomization.
                              items:
                                properties:
                                  options:
                                    additionalProperties:
                                      type: boolean
                                    type: object
                                  patch:
                                    description: The patch itself.
                                    type: string
                                  path:
                                    description: A file that holds the patch.
                                    type: string
                                  target:
                                    properties:
                                      annotationSelector:
                                        type: string
                                      group:
                                        type: string
                                      kind:
                                        type: string
                                      labelSelector:
                                        type: string
                                      name:
                                        type: string
                                      namespace:
                                        type: string
                                      version:
                                        type: string
                                    type: object
                                type: object
                              type: array
                            replicas:
                              description: Replica counts by workload name.
                              items:
                                properties:
                                  count:
                                    x-kubernetes-int-or-string: true
                                  name:
                                    type: string
                                required:
                                - name
                                - count
                                type: object
                              type: array
                            version:
                              description: Picks one of the Kustomize versions that
                                `argocd-cm` lists.
                              type: string
                          type: object
                        name:
                          description: A name to show for this source.
                          type: string
                        path:
                          description: The folder within the repository.
                          type: string
                        plugin:
                          description: Renders with a plugin.
                          properties:
                            env:
                              description: Variables that the plugin sees with the
                                prefix `ARGOCD_ENV_`.
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            name:
                              description: Empty picks the plugin whose discovery
                                rule matches.
                              type: string
                            parameters:
                              items:
                                properties:
                                  array:
                                    items:
                                      type: string
                                    type: array
                                  map:
                                    additionalProperties:
                                      type: string
                                    type: object
                                  name:
                                    type: string
                                  string:
                                    type: string
                                type: object
                              type: array
                          type: object
                        ref:
                          description: Lets other sources read value files from this
                            one, as `$REF/path`.
                          type: string
                        repoURL:
                          description: A Git repository, a Helm repository or an OCI
                            artifact.
                          type: string
                        tagPrefix:
                          description: Only tags that start with this count, and `targetRevision`
                            is about the rest of their names.
                          type: string
                        targetRevision:
                          description: A branch, tag, commit, version or version range.
                            Empty means HEAD.
                          type: string
                      required:
                      - repoURL
                      type: object
                    type: array
                  syncOptions:
                    items:
                      type: string
                    type: array
                  syncStrategy:
                    properties:
                      apply:
                        description: Applies without running hooks.
                        properties:
                          force:
                            description: Deletes and recreates an object that cannot
                              be changed in place.
                            type: boolean
                        type: object
                      hook:
                        description: Applies and runs hooks. This is the default.
                        properties:
                          force:
                            description: Deletes and recreates an object that cannot
                              be changed in place.
                            type: boolean
                        type: object
                    type: object
                type: object
            type: object
          spec:
            description: The desired state.
            properties:
              destination:
                description: The cluster and default namespace to deploy to.
                properties:
                  name:
                    description: The cluster's name. Give this or `server`.
                    type: string
                  namespace:
                    description: The namespace of objects that name none.
                    type: string
                  server:
                    description: The cluster's API URL. Give this or `name`.
                    type: string
                type: object
              ignoreDifferences:
                description: Fields whose differences are not drift.
                items:
                  properties:
                    group:
                      type: string
                    jqPathExpressions:
                      description: Fields to ignore, as jq paths.
                      items:
                        type: string
                      type: array
                    jsonPointers:
                      description: Fields to ignore, as RFC 6901 pointers.
                      items:
                        type: string
                      type: array
                    kind:
                      type: string
                    managedFieldsManagers:
                      description: Field managers whose fields are ignored.
                      items:
                        type: string
                      type: array
                    name:
                      description: Empty means every name.
                      type: string
                    namespace:
                      description: Empty means every namespace.
                      type: string
                  required:
                  - kind
                  type: object
                type: array
              info:
                description: Notes and links to show with the Application.
                items:
                  properties:
                    name:
                      type: string
                    value:
                      type: string
                  required:
                  - name
                  - value
                  type: object
                type: array
              project:
                description: The AppProject whose rules apply.
                type: string
              revisionHistoryLimit:
                description: How many syncs the history keeps. The default is 10.
                format: int64
                type: integer
              source:
                description: Where the manifests come from. Ignored when `sources`
                  is set.
                properties:
                  chart:
                    description: The chart's name, when the URL is a Helm repository.
                    type: string
                  directory:
                    description: Reads plain YAML, JSON and Jsonnet files.
                    properties:
                      exclude:
                        description: Skips files that match this glob.
                        type: string
                      include:
                        description: Reads only files that match this glob.
                        type: string
                      jsonnet:
                        properties:
                          extVars:
                            description: External variables.
                            items:
                              properties:
                                code:
                                  description: Evaluates the value as Jsonnet.
                                  type: boolean
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          libs:
                            description: Folders to import from, relative to the repository's
                              root.
                            items:
                              type: string
                            type: array
                          tlas:
                            description: Top-level arguments.
                            items:
                              properties:
                                code:
                                  description: Evaluates the value as Jsonnet.
                                  type: boolean
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                        type: object
                      recurse:
                        description: Reads subfolders too.
                        type: boolean
                    type: object
                  helm:
                    description: Renders with Helm.
                    properties:
                      apiVersions:
                        description: Used in place of the destination's API versions.
                        items:
                          type: string
                        type: array
                      fileParameters:
                        description: Single values read from files.
                        items:
                          properties:
                            name:
                              type: string
                            path:
                              type: string
                          type: object
                        type: array
                      ignoreMissingValueFiles:
                        description: Skips value files that do not exist.
                        type: boolean
                      kubeVersion:
                        description: Used in place of the destination's Kubernetes
                          version.
                        type: string
                      namespace:
                        description: The release's namespace. The default is the destination's.
                        type: string
                      parameters:
                        description: Single values, which win over all others.
                        items:
                          properties:
                            forceString:
                              description: Keeps Helm from reading the value as a
                                number or boolean.
                              type: boolean
                            name:
                              type: string
                            value:
                              type: string
                          type: object
                        type: array
                      passCredentials:
                        description: Sends the repository's credentials to other hosts
                          too.
                        type: boolean
                      releaseName:
                        description: The default is the Application's name.
                        type: string
                      skipCrds:
                        description: Leaves out the chart's `crds` folder.
                        type: boolean
                      skipSchemaValidation:
                        description: Does not check values against the chart's schema.
                        type: boolean
                      skipTests:
                        description: Leaves out the chart's tests.
                        type: boolean
                      valueFiles:
                        description: Value files, of which later ones win.
                        items:
                          type: string
                        type: array
                      values:
                        description: Values as YAML text. They win over value files.
                        type: string
                      valuesObject:
                        description: Values as an object. It replaces `values`.
                        x-kubernetes-preserve-unknown-fields: true
                      version:
                        description: The major version of Helm.
                        type: string
                    type: object
                  kustomize:
                    description: Renders with Kustomize.
                    properties:
                      apiVersions:
                        description: The API versions for charts that Kustomize renders.
                        items:
                          type: string
                        type: array
                      commonAnnotations:
                        additionalProperties:
                          type: string
                        type: object
                      commonAnnotationsEnvsubst:
                        description: Expands build variables in common annotations.
                        type: boolean
                      commonLabels:
                        additionalProperties:
                          type: string
                        type: object
                      components:
                        description: Components added to those of the kustomization.
                        items:
                          type: string
                        type: array
                      forceCommonAnnotations:
                        description: Overwrites common annotations that the kustomization
                          already has.
                        type: boolean
                      forceCommonLabels:
                        description: Overwrites common labels that the kustomization
                          already has.
                        type: boolean
                      ignoreMissingComponents:
                        description: Skips components that do not exist.
                        type: boolean
                      images:
                        description: Image overrides, as `[old=]new[:tag]`.
                        items:
                          type: string
                        type: array
                      kubeVersion:
                        description: The Kubernetes version for charts that Kustomize
                          renders.
                        type: string
                      labelIncludeTemplates:
                        description: With `labelWithoutSelector`, still labels pod
                          templates.
                        type: boolean
                      labelWithoutSelector:
                        description: Keeps common labels out of selectors and pod
                          templates.
                        type: boolean
                      namePrefix:
                        type: string
                      nameSuffix:
                        type: string
                      namespace:
                        description: The namespace to set on every object.
                        type: string
                      patches:
                        description: Patches added to those of the kustomization.
                        items:
                          properties:
                            options:
                              additionalProperties:
                                type: boolean
                              type: object
                            patch:
                              description: The patch itself.
                              type: string
                            path:
                              description: A file that holds the patch.
                              type: string
                            target:
                              properties:
                                annotationSelector:
                                  type: string
                                group:
                                  type: string
                                kind:
                                  type: string
                                labelSelector:
                                  type: string
                                name:
                                  type: string
                                namespace:
                                  type: string
                                version:
                                  type: string
                              type: object
                          type: object
                        type: array
                      replicas:
                        description: Replica counts by workload name.
                        items:
                          properties:
                            count:
                              x-kubernetes-int-or-string: true
                            name:
                              type: string
                          required:
                          - name
                          - count
                          type: object
                        type: array
                      version:
                        description: Picks one of the Kustomize versions that `argocd-cm`
                          lists.
                        type: string
                    type: object
                  name:
                    description: A name to show for this source.
                    type: string
                  path:
                    description: The folder within the repository.
                    type: string
                  plugin:
                    description: Renders with a plugin.
                    properties:
                      env:
                        description: Variables that the plugin sees with the prefix
                          `ARGOCD_ENV_`.
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      name:
                        description: Empty picks the plugin whose discovery rule matches.
                        type: string
                      parameters:
                        items:
                          properties:
                            array:
                              items:
                                type: string
                              type: array
                            map:
                              additionalProperties:
                                type: string
                              type: object
                            name:
                              type: string
                            string:
                              type: string
                          type: object
                        type: array
                    type: object
                  ref:
                    description: Lets other sources read value files from this one,
                      as `$REF/path`.
                    type: string
                  repoURL:
                    description: A Git repository, a Helm repository or an OCI artifact.
                    type: string
                  tagPrefix:
                    description: Only tags that start with this count, and `targetRevision`
                      is about the rest of their names.
                    type: string
                  targetRevision:
                    description: A branch, tag, commit, version or version range.
                      Empty means HEAD.
                    type: string
                required:
                - repoURL
                type: object
              sourceHydrator:
                description: Renders a source into a Git branch, and syncs from that
                  branch.
                properties:
                  drySource:
                    description: What to render.
                    properties:
                      directory:
                        properties:
                          exclude:
                            description: Skips files that match this glob.
                            type: string
                          include:
                            description: Reads only files that match this glob.
                            type: string
                          jsonnet:
                            properties:
                              extVars:
                                description: External variables.
                                items:
                                  properties:
                                    code:
                                      description: Evaluates the value as Jsonnet.
                                      type: boolean
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                type: array
                              libs:
                                description: Folders to import from, relative to the
                                  repository's root.
                                items:
                                  type: string
                                type: array
                              tlas:
                                description: Top-level arguments.
                                items:
                                  properties:
                                    code:
                                      description: Evaluates the value as Jsonnet.
                                      type: boolean
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                type: array
                            type: object
                          recurse:
                            description: Reads subfolders too.
                            type: boolean
                        type: object
                      helm:
                        properties:
                          apiVersions:
                            description: Used in place of the destination's API versions.
                            items:
                              type: string
                            type: array
                          fileParameters:
                            description: Single values read from files.
                            items:
                              properties:
                                name:
                                  type: string
                                path:
                                  type: string
                              type: object
                            type: array
                          ignoreMissingValueFiles:
                            description: Skips value files that do not exist.
                            type: boolean
                          kubeVersion:
                            description: Used in place of the destination's Kubernetes
                              version.
                            type: string
                          namespace:
                            description: The release's namespace. The default is the
                              destination's.
                            type: string
                          parameters:
                            description: Single values, which win over all others.
                            items:
                              properties:
                                forceString:
                                  description: Keeps Helm from reading the value as
                                    a number or boolean.
                                  type: boolean
                                name:
                                  type: string
                                value:
                                  type: string
                              type: object
                            type: array
                          passCredentials:
                            description: Sends the repository's credentials to other
                              hosts too.
                            type: boolean
                          releaseName:
                            description: The default is the Application's name.
                            type: string
                          skipCrds:
                            description: Leaves out the chart's `crds` folder.
                            type: boolean
                          skipSchemaValidation:
                            description: Does not check values against the chart's
                              schema.
                            type: boolean
                          skipTests:
                            description: Leaves out the chart's tests.
                            type: boolean
                          valueFiles:
                            description: Value files, of which later ones win.
                            items:
                              type: string
                            type: array
                          values:
                            description: Values as YAML text. They win over value
                              files.
                            type: string
                          valuesObject:
                            description: Values as an object. It replaces `values`.
                            x-kubernetes-preserve-unknown-fields: true
                          version:
                            description: The major version of Helm.
                            type: string
                        type: object
                      kustomize:
                        properties:
                          apiVersions:
                            description: The API versions for charts that Kustomize
                              renders.
                            items:
                              type: string
                            type: array
                          commonAnnotations:
                            additionalProperties:
                              type: string
                            type: object
                          commonAnnotationsEnvsubst:
                            description: Expands build variables in common annotations.
                            type: boolean
                          commonLabels:
                            additionalProperties:
                              type: string
                            type: object
                          components:
                            description: Components added to those of the kustomization.
                            items:
                              type: string
                            type: array
                          forceCommonAnnotations:
                            description: Overwrites common annotations that the kustomization
                              already has.
                            type: boolean
                          forceCommonLabels:
                            description: Overwrites common labels that the kustomization
                              already has.
                            type: boolean
                          ignoreMissingComponents:
                            description: Skips components that do not exist.
                            type: boolean
                          images:
                            description: Image overrides, as `[old=]new[:tag]`.
                            items:
                              type: string
                            type: array
                          kubeVersion:
                            description: The Kubernetes version for charts that Kustomize
                              renders.
                            type: string
                          labelIncludeTemplates:
                            description: With `labelWithoutSelector`, still labels
                              pod templates.
                            type: boolean
                          labelWithoutSelector:
                            description: Keeps common labels out of selectors and
                              pod templates.
                            type: boolean
                          namePrefix:
                            type: string
                          nameSuffix:
                            type: string
                          namespace:
                            description: The namespace to set on every object.
                            type: string
                          patches:
                            description: Patches added to those of the kustomization.
                            items:
                              properties:
                                options:
                                  additionalProperties:
                                    type: boolean
                                  type: object
                                patch:
                                  description: The patch itself.
                                  type: string
                                path:
                                  description: A file that holds the patch.
                                  type: string
                                target:
                                  properties:
                                    annotationSelector:
                                      type: string
                                    group:
                                      type: string
                                    kind:
                                      type: string
                                    labelSelector:
                                      type: string
                                    name:
                                      type: string
                                    namespace:
                                      type: string
                                    version:
                                      type: string
                                  type: object
                              type: object
                            type: array
                          replicas:
                            description: Replica counts by workload name.
                            items:
                              properties:
                                count:
                                  x-kubernetes-int-or-string: true
                                name:
                                  type: string
                              required:
                              - name
                              - count
                              type: object
                            type: array
                          version:
                            description: Picks one of the Kustomize versions that
                              `argocd-cm` lists.
                            type: string
                        type: object
                      path:
                        type: string
                      plugin:
                        properties:
                          env:
                            description: Variables that the plugin sees with the prefix
                              `ARGOCD_ENV_`.
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          name:
                            description: Empty picks the plugin whose discovery rule
                              matches.
                            type: string
                          parameters:
                            items:
                              properties:
                                array:
                                  items:
                                    type: string
                                  type: array
                                map:
                                  additionalProperties:
                                    type: string
                                  type: object
                                name:
                                  type: string
                                string:
                                  type: string
                              type: object
                            type: array
                        type: object
                      repoURL:
                        type: string
                      targetRevision:
                        type: string
                    required:
                    - repoURL
                    - targetRevision
                    - path
                    type: object
                  hydrateTo:
                    description: A staging branch to commit to in place of the one
                      that is synced.
                    properties:
                      targetBranch:
                        type: string
                    required:
                    - targetBranch
                    type: object
                  syncSource:
                    description: Where the rendered manifests are synced from.
                    properties:
                      path:
                        description: A folder below the repository's root. Hydration
                          replaces its content.
                        type: string
                      repoURL:
                        description: The default is the dry source's repository.
                        type: string
                      targetBranch:
                        type: string
                    required:
                    - targetBranch
                    - path
                    type: object
                required:
                - drySource
                - syncSource
                type: object
              sources:
                description: Several sources, rendered together. Of two objects with
                  one name, the later wins.
                items:
                  properties:
                    chart:
                      description: The chart's name, when the URL is a Helm repository.
                      type: string
                    directory:
                      description: Reads plain YAML, JSON and Jsonnet files.
                      properties:
                        exclude:
                          description: Skips files that match this glob.
                          type: string
                        include:
                          description: Reads only files that match this glob.
                          type: string
                        jsonnet:
                          properties:
                            extVars:
                              description: External variables.
                              items:
                                properties:
                                  code:
                                    description: Evaluates the value as Jsonnet.
                                    type: boolean
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            libs:
                              description: Folders to import from, relative to the
                                repository's root.
                              items:
                                type: string
                              type: array
                            tlas:
                              description: Top-level arguments.
                              items:
                                properties:
                                  code:
                                    description: Evaluates the value as Jsonnet.
                                    type: boolean
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                          type: object
                        recurse:
                          description: Reads subfolders too.
                          type: boolean
                      type: object
                    helm:
                      description: Renders with Helm.
                      properties:
                        apiVersions:
                          description: Used in place of the destination's API versions.
                          items:
                            type: string
                          type: array
                        fileParameters:
                          description: Single values read from files.
                          items:
                            properties:
                              name:
                                type: string
                              path:
                                type: string
                            type: object
                          type: array
                        ignoreMissingValueFiles:
                          description: Skips value files that do not exist.
                          type: boolean
                        kubeVersion:
                          description: Used in place of the destination's Kubernetes
                            version.
                          type: string
                        namespace:
                          description: The release's namespace. The default is the
                            destination's.
                          type: string
                        parameters:
                          description: Single values, which win over all others.
                          items:
                            properties:
                              forceString:
                                description: Keeps Helm from reading the value as
                                  a number or boolean.
                                type: boolean
                              name:
                                type: string
                              value:
                                type: string
                            type: object
                          type: array
                        passCredentials:
                          description: Sends the repository's credentials to other
                            hosts too.
                          type: boolean
                        releaseName:
                          description: The default is the Application's name.
                          type: string
                        skipCrds:
                          description: Leaves out the chart's `crds` folder.
                          type: boolean
                        skipSchemaValidation:
                          description: Does not check values against the chart's schema.
                          type: boolean
                        skipTests:
                          description: Leaves out the chart's tests.
                          type: boolean
                        valueFiles:
                          description: Value files, of which later ones win.
                          items:
                            type: string
                          type: array
                        values:
                          description: Values as YAML text. They win over value files.
                          type: string
                        valuesObject:
                          description: Values as an object. It replaces `values`.
                          x-kubernetes-preserve-unknown-fields: true
                        version:
                          description: The major version of Helm.
                          type: string
                      type: object
                    kustomize:
                      description: Renders with Kustomize.
                      properties:
                        apiVersions:
                          description: The API versions for charts that Kustomize
                            renders.
                          items:
                            type: string
                          type: array
                        commonAnnotations:
                          additionalProperties:
                            type: string
                          type: object
                        commonAnnotationsEnvsubst:
                          description: Expands build variables in common annotations.
                          type: boolean
                        commonLabels:
                          additionalProperties:
                            type: string
                          type: object
                        components:
                          description: Components added to those of the kustomization.
                          items:
                            type: string
                          type: array
                        forceCommonAnnotations:
                          description: Overwrites common annotations that the kustomization
                            already has.
                          type: boolean
                        forceCommonLabels:
                          description: Overwrites common labels that the kustomization
                            already has.
                          type: boolean
                        ignoreMissingComponents:
                          description: Skips components that do not exist.
                          type: boolean
                        images:
                          description: Image overrides, as `[old=]new[:tag]`.
                          items:
                            type: string
                          type: array
                        kubeVersion:
                          description: The Kubernetes version for charts that Kustomize
                            renders.
                          type: string
                        labelIncludeTemplates:
                          description: With `labelWithoutSelector`, still labels pod
                            templates.
                          type: boolean
                        labelWithoutSelector:
                          description: Keeps common labels out of selectors and pod
                            templates.
                          type: boolean
                        namePrefix:
                          type: string
                        nameSuffix:
                          type: string
                        namespace:
                          description: The namespace to set on every object.
                          type: string
                        patches:
                          description: Patches added to those of the kustomization.
                          items:
                            properties:
                              options:
                                additionalProperties:
                                  type: boolean
                                type: object
                              patch:
                                description: The patch itself.
                                type: string
                              path:
                                description: A file that holds the patch.
                                type: string
                              target:
                                properties:
                                  annotationSelector:
                                    type: string
                                  group:
                                    type: string
                                  kind:
                                    type: string
                                  labelSelector:
                                    type: string
                                  name:
                                    type: string
                                  namespace:
                                    type: string
                                  version:
                                    type: string
                                type: object
                            type: object
                          type: array
                        replicas:
                          description: Replica counts by workload name.
                          items:
                            properties:
                              count:
                                x-kubernetes-int-or-string: true
                              name:
                                type: string
                            required:
                            - name
                            - count
                            type: object
                          type: array
                        version:
                          description: Picks one of the Kustomize versions that `argocd-cm`
                            lists.
                          type: string
                      type: object
                    name:
                      description: A name to show for this source.
                      type: string
                    path:
                      description: The folder within the repository.
                      type: string
                    plugin:
                      description: Renders with a plugin.
                      properties:
                        env:
                          description: Variables that the plugin sees with the prefix
                            `ARGOCD_ENV_`.
                          items:
                            properties:
                              name:
                                type: string
                              value:
                                type: string
                            required:
                            - name
                            - value
                            type: object
                          type: array
                        name:
                          description: Empty picks the plugin whose discovery rule
                            matches.
                          type: string
                        parameters:
                          items:
                            properties:
                              array:
                                items:
                                  type: string
                                type: array
                              map:
                                additionalProperties:
                                  type: string
                                type: object
                              name:
                                type: string
                              string:
                                type: string
                            type: object
                          type: array
                      type: object
                    ref:
                      description: Lets other sources read value files from this one,
                        as `$REF/path`.
                      type: string
                    repoURL:
                      description: A Git repository, a Helm repository or an OCI artifact.
                      type: string
                    tagPrefix:
                      description: Only tags that start with this count, and `targetRevision`
                        is about the rest of their names.
                      type: string
                    targetRevision:
                      description: A branch, tag, commit, version or version range.
                        Empty means HEAD.
                      type: string
                  required:
                  - repoURL
                  type: object
                type: array
              syncPolicy:
                description: When and how to sync.
                properties:
                  automated:
                    description: Syncs without being asked.
                    properties:
                      allowEmpty:
                        description: Lets pruning delete the Application's last object.
                        type: boolean
                      enabled:
                        description: False switches automation off while keeping its
                          settings.
                        type: boolean
                      prune:
                        description: Deletes objects that have left the source.
                        type: boolean
                      selfHeal:
                        description: Undoes changes made in the cluster.
                        type: boolean
                    type: object
                  managedNamespaceMetadata:
                    description: Labels and annotations for a namespace made by `CreateNamespace=true`.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                  retry:
                    description: How a failed automated sync is retried.
                    properties:
                      backoff:
                        properties:
                          duration:
                            description: The first wait, in seconds or as a duration
                              such as `2m`.
                            type: string
                          factor:
                            description: What each wait is multiplied by.
                            format: int64
                            type: integer
                          maxDuration:
                            description: The longest wait.
                            type: string
                        type: object
                      limit:
                        description: How many times to retry. A negative number means
                          without end.
                        format: int64
                        type: integer
                      refresh:
                        description: Retries with the newest revision in place of
                          the one that failed.
                        type: boolean
                    type: object
                  syncOptions:
                    description: Options such as `CreateNamespace=true`.
                    items:
                      type: string
                    type: array
                type: object
            required:
            - destination
            - project
            type: object
          status:
            description: What was last observed and done.
            properties:
              conditions:
                description: Errors and warnings.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    type:
                      description: A name that ends in Error or Warning, such as ComparisonError.
                      type: string
                  required:
                  - type
                  - message
                  type: object
                type: array
              controllerNamespace:
                description: The namespace of the operator that manages the Application.
                type: string
              health:
                description: The worst health among the Application's objects.
                properties:
                  lastTransitionTime:
                    format: date-time
                    type: string
                  message:
                    type: string
                  status:
                    description: Healthy, Suspended, Progressing, Missing, Degraded
                      or Unknown.
                    type: string
                type: object
              history:
                description: Completed syncs, oldest first.
                items:
                  properties:
                    deployStartedAt:
                      format: date-time
                      type: string
                    deployedAt:
                      format: date-time
                      type: string
                    id:
                      description: Counts up from 0. A rollback names it.
                      format: int64
                      type: integer
                    initiatedBy:
                      properties:
                        automated:
                          description: True when the sync policy started it.
                          type: boolean
                        username:
                          type: string
                      type: object
                    revision:
                      type: string
                    revisions:
                      items:
                        type: string
                      type: array
                    source:
                      type: object
                      x-kubernetes-map-type: atomic
                      x-kubernetes-preserve-unknown-fields: true
                    sources:
                      items:
                        properties:
                          chart:
                            description: The chart's name, when the URL is a Helm
                              repository.
                            type: string
                          directory:
                            description: Reads plain YAML, JSON and Jsonnet files.
                            properties:
                              exclude:
                                description: Skips files that match this glob.
                                type: string
                              include:
                                description: Reads only files that match this glob.
                                type: string
                              jsonnet:
                                properties:
                                  extVars:
                                    description: External variables.
                                    items:
                                      properties:
                                        code:
                                          description: Evaluates the value as Jsonnet.
                                          type: boolean
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                    type: array
                                  libs:
                                    description: Folders to import from, relative
                                      to the repository's root.
                                    items:
                                      type: string
                                    type: array
                                  tlas:
                                    description: Top-level arguments.
                                    items:
                                      properties:
                                        code:
                                          description: Evaluates the value as Jsonnet.
                                          type: boolean
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                    type: array
                                type: object
                              recurse:
                                description: Reads subfolders too.
                                type: boolean
                            type: object
                          helm:
                            description: Renders with Helm.
                            properties:
                              apiVersions:
                                description: Used in place of the destination's API
                                  versions.
                                items:
                                  type: string
                                type: array
                              fileParameters:
                                description: Single values read from files.
                                items:
                                  properties:
                                    name:
                                      type: string
                                    path:
                                      type: string
                                  type: object
                                type: array
                              ignoreMissingValueFiles:
                                description: Skips value files that do not exist.
                                type: boolean
                              kubeVersion:
                                description: Used in place of the destination's Kubernetes
                                  version.
                                type: string
                              namespace:
                                description: The release's namespace. The default
                                  is the destination's.
                                type: string
                              parameters:
                                description: Single values, which win over all others.
                                items:
                                  properties:
                                    forceString:
                                      description: Keeps Helm from reading the value
                                        as a number or boolean.
                                      type: boolean
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  type: object
                                type: array
                              passCredentials:
                                description: Sends the repository's credentials to
                                  other hosts too.
                                type: boolean
                              releaseName:
                                description: The default is the Application's name.
                                type: string
                              skipCrds:
                                description: Leaves out the chart's `crds` folder.
                                type: boolean
                              skipSchemaValidation:
                                description: Does not check values against the chart's
                                  schema.
                                type: boolean
                              skipTests:
                                description: Leaves out the chart's tests.
                                type: boolean
                              valueFiles:
                                description: Value files, of which later ones win.
                                items:
                                  type: string
                                type: array
                              values:
                                description: Values as YAML text. They win over value
                                  files.
                                type: string
                              valuesObject:
                                description: Values as an object. It replaces `values`.
                                x-kubernetes-preserve-unknown-fields: true
                              version:
                                description: The major version of Helm.
                                type: string
                            type: object
                          kustomize:
                            description: Renders with Kustomize.
                            properties:
                              apiVersions:
                                description: The API versions for charts that Kustomize
                                  renders.
                                items:
                                  type: string
                                type: array
                              commonAnnotations:
                                additionalProperties:
                                  type: string
                                type: object
                              commonAnnotationsEnvsubst:
                                description: Expands build variables in common annotations.
                                type: boolean
                              commonLabels:
                                additionalProperties:
                                  type: string
                                type: object
                              components:
                                description: Components added to those of the kustomization.
                                items:
                                  type: string
                                type: array
                              forceCommonAnnotations:
                                description: Overwrites common annotations that the
                                  kustomization already has.
                                type: boolean
                              forceCommonLabels:
                                description: Overwrites common labels that the kustomization
                                  already has.
                                type: boolean
                              ignoreMissingComponents:
                                description: Skips components that do not exist.
                                type: boolean
                              images:
                                description: Image overrides, as `[old=]new[:tag]`.
                                items:
                                  type: string
                                type: array
                              kubeVersion:
                                description: The Kubernetes version for charts that
                                  Kustomize renders.
                                type: string
                              labelIncludeTemplates:
                                description: With `labelWithoutSelector`, still labels
                                  pod templates.
                                type: boolean
                              labelWithoutSelector:
                                description: Keeps common labels out of selectors
                                  and pod templates.
                                type: boolean
                              namePrefix:
                                type: string
                              nameSuffix:
                                type: string
                              namespace:
                                description: The namespace to set on every object.
                                type: string
                              patches:
                                description: Patches added to those of the kustomization.
                                items:
                                  properties:
                                    options:
                                      additionalProperties:
                                        type: boolean
                                      type: object
                                    patch:
                                      description: The patch itself.
                                      type: string
                                    path:
                                      description: A file that holds the patch.
                                      type: string
                                    target:
                                      properties:
                                        annotationSelector:
                                          type: string
                                        group:
                                          type: string
                                        kind:
                                          type: string
                                        labelSelector:
                                          type: string
                                        name:
                                          type: string
                                        namespace:
                                          type: string
                                        version:
                                          type: string
                                      type: object
                                  type: object
                                type: array
                              replicas:
                                description: Replica counts by workload name.
                                items:
                                  properties:
                                    count:
                                      x-kubernetes-int-or-string: true
                                    name:
                                      type: string
                                  required:
                                  - name
                                  - count
                                  type: object
                                type: array
                              version:
                                description: Picks one of the Kustomize versions that
                                  `argocd-cm` lists.
                                type: string
                            type: object
                          name:
                            description: A name to show for this source.
                            type: string
                          path:
                            description: The folder within the repository.
                            type: string
                          plugin:
                            description: Renders with a plugin.
                            properties:
                              env:
                                description: Variables that the plugin sees with the
                                  prefix `ARGOCD_ENV_`.
                                items:
                                  properties:
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                type: array
                              name:
                                description: Empty picks the plugin whose discovery
                                  rule matches.
                                type: string
                              parameters:
                                items:
                                  properties:
                                    array:
                                      items:
                                        type: string
                                      type: array
                                    map:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    name:
                                      type: string
                                    string:
                                      type: string
                                  type: object
                                type: array
                            type: object
                          ref:
                            description: Lets other sources read value files from
                              this one, as `$REF/path`.
                            type: string
                          repoURL:
                            description: A Git repository, a Helm repository or an
                              OCI artifact.
                            type: string
                          tagPrefix:
                            description: Only tags that start with this count, and
                              `targetRevision` is about the rest of their names.
                            type: string
                          targetRevision:
                            description: A branch, tag, commit, version or version
                              range. Empty means HEAD.
                            type: string
                        required:
                        - repoURL
                        type: object
                      type: array
                  required:
                  - id
                  - deployedAt
                  type: object
                type: array
              observedAt:
                description: No longer written.
                format: date-time
                type: string
              operationState:
                description: The running or the last operation.
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
              reconciledAt:
                description: When a comparison last changed the status or answered
                  a refresh.
                format: date-time
                type: string
              resourceHealthSource:
                description: Empty when each object's health is listed in `resources`.
                type: string
              resources:
                description: The objects that the Application manages.
                items:
                  properties:
                    group:
                      type: string
                    health:
                      properties:
                        lastTransitionTime:
                          format: date-time
                          type: string
                        message:
                          type: string
                        status:
                          description: Healthy, Suspended, Progressing, Missing, Degraded
                            or Unknown.
                          type: string
                      type: object
                    hook:
                      type: boolean
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    requiresDeletionConfirmation:
                      description: Deleting the object waits for someone's approval.
                      type: boolean
                    requiresPruning:
                      description: The object is in the cluster but no longer in the
                        sources.
                      type: boolean
                    status:
                      type: string
                    syncWave:
                      format: int64
                      type: integer
                    version:
                      type: string
                  type: object
                type: array
              sourceHydrator:
                properties:
                  currentOperation:
                    type: object
                    x-kubernetes-map-type: atomic
                    x-kubernetes-preserve-unknown-fields: true
                  lastComparedDryRevision:
                    type: string
                  lastSuccessfulOperation:
                    type: object
                    x-kubernetes-map-type: atomic
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              sourceType:
                description: Directory, Helm, Kustomize or Plugin.
                type: string
              sourceTypes:
                description: The type of each of several sources.
                items:
                  type: string
                type: array
              summary:
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
              sync:
                description: Whether the cluster matches the sources.
                properties:
                  comparedTo:
                    description: The part of the spec that was compared.
                    type: object
                    x-kubernetes-map-type: atomic
                    x-kubernetes-preserve-unknown-fields: true
                  revision:
                    description: The resolved revision that was compared.
                    type: string
                  revisions:
                    description: The resolved revision of each of several sources.
                    items:
                      type: string
                    type: array
                  status:
                    description: Synced, OutOfSync or Unknown.
                    type: string
                required:
                - status
                type: object
            type: object
        required:
        - metadata
        - spec
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/name: applicationsets.argoproj.io
  name: applicationsets.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: ApplicationSet
    listKind: ApplicationSetList
    plural: applicationsets
    shortNames:
    - appset
    - appsets
    singular: applicationset
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: The desired Applications.
            properties:
              applyNestedSelectors:
                description: 'Has no effect: selectors of nested generators always
                  apply.'
                type: boolean
              generators:
                description: Each yields sets of parameters, and each set becomes
                  an Application.
                items:
                  properties:
                    clusterDecisionResource:
                      description: One result for each cluster that another resource's
                        status lists.
                      properties:
                        configMapRef:
                          description: A ConfigMap that says which kind to read and
                            where its list is.
                          type: string
                        labelSelector:
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    description: In, NotIn, Exists or DoesNotExist.
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                          type: object
                        name:
                          type: string
                        requeueAfterSeconds:
                          format: int64
                          type: integer
                        template:
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                        values:
                          additionalProperties:
                            type: string
                          type: object
                      required:
                      - configMapRef
                      type: object
                    clusters:
                      description: One result for each registered cluster.
                      properties:
                        flatList:
                          description: Gives one result that lists all the clusters.
                          type: boolean
                        selector:
                          description: Matches the labels of cluster Secrets.
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    description: In, NotIn, Exists or DoesNotExist.
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                          type: object
                        template:
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                        values:
                          additionalProperties:
                            type: string
                          type: object
                      type: object
                    git:
                      description: One result for each matching folder or file in
                        Git.
                      properties:
                        directories:
                          items:
                            properties:
                              exclude:
                                description: Drops what matches, wherever the entry
                                  stands in the list.
                                type: boolean
                              path:
                                description: A glob.
                                type: string
                            required:
                            - path
                            type: object
                          type: array
                        files:
                          items:
                            properties:
                              exclude:
                                description: Drops what matches, wherever the entry
                                  stands in the list.
                                type: boolean
                              path:
                                description: A glob.
                                type: string
                            required:
                            - path
                            type: object
                          type: array
                        pathParamPrefix:
                          description: Keeps the path parameters of two Git generators
                            apart.
                          type: string
                        repoURL:
                          type: string
                        requeueAfterSeconds:
                          format: int64
                          type: integer
                        revision:
                          type: string
                        template:
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                        values:
                          additionalProperties:
                            type: string
                          type: object
                      required:
                      - repoURL
                      - revision
                      type: object
                    list:
                      description: One result for each element of a list.
                      properties:
                        elements:
                          items:
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        elementsYaml:
                          description: More elements, as YAML text.
                          type: string
                        template:
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                    matrix:
                      description: Every combination of the results of two `generators`.
                      type: object
                      x-kubernetes-map-type: atomic
                      x-kubernetes-preserve-unknown-fields: true
                    merge:
                      description: The results of the first of `generators`, overridden
                        where `mergeKeys` match.
                      type: object
                      x-kubernetes-map-type: atomic
                      x-kubernetes-preserve-unknown-fields: true
                    plugin:
                      description: The results of an HTTP service.
                      properties:
                        configMapRef:
                          description: A ConfigMap with the service's URL and token.
                          properties:
                            name:
                              type: string
                          required:
                          - name
                          type: object
                        input:
                          properties:
                            parameters:
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                              type: object
                          type: object
                        requeueAfterSeconds:
                          format: int64
                          type: integer
                        template:
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                        values:
                          additionalProperties:
                            type: string
                          type: object
                      required:
                      - configMapRef
                      type: object
                    pullRequest:
                      description: One result for each open pull request.
                      properties:
                        azuredevops:
                          properties:
                            api:
                              type: string
                            labels:
                              items:
                                type: string
                              type: array
                            organization:
                              type: string
                            project:
                              type: string
                            repo:
                              type: string
                            tokenRef:
                              properties:
                                key:
                                  type: string
                                secretName:
                                  type: string
                              required:
                              - secretName
                              - key
                              type: object
                          required:
                          - organization
                          - project
                          - repo
                          type: object
                        bitbucket:
                          properties:
                            api:
                              type: string
                            basicAuth:
                              properties:
                                passwordRef:
                                  properties:
                                    key:
                                      type: string
                                    secretName:
                                      type: string
                                  required:
                                  - secretName
                                  - key
                                  type: object
                                username:
                                  type: string
                              required:
                              - username
                              - passwordRef
                              type: object
                            bearerToken:
                              properties:
                                tokenRef:
                                  properties:
                                    key:
                                      type: string
                                    secretName:
                                      type: string
                                  required:
                                  - secretName
                                  - key
                                  type: object
                              required:
                              - tokenRef
                              type: object
                            owner:
                              type: string
                            repo:
                              type: string
                          required:
                          - owner
                          - repo
                          type: object
                        bitbucketServer:
                          properties:
                            api:
                              type: string
                            basicAuth:
                              properties:
                                passwordRef:
                                  properties:
                                    key:
                                      type: string
                                    secretName:
                                      type: string
                                  required:
                                  - secretName
                                  - key
                                  type: object
                                username:
                                  type: string
                              required:
                              - username
                              - passwordRef
                              type: object
                            bearerToken:
                              properties:
                                tokenRef:
                                  properties:
                                    key:
                                      type: string
                                    secretName:
                                      type: string
                                  required:
                                  - secretName
                                  - key
                                  type: object
                              required:
                              - tokenRef
                              type: object
                            caRef:
                              properties:
                                configMapName:
                                  type: string
                                key:
                                  type: string
                              required:
                              - configMapName
                              - key
                              type: object
                            insecure:
                              type: boolean
                            project:
                              type: string
                            repo:
                              type: string
                          required:
                          - project
                          - repo
                          - api
                          type: object
                        continueOnRepoNotFoundError:
                          description: Treats a repository that is not found as one
                            without pull requests.
                          type: boolean
                        filters:
                          description: A pull request is kept if it meets every condition
                            of any one filter.
                          items:
                            properties:
                              branchMatch:
                                type: string
                              targetBranchMatch:
                                type: string
                              titleMatch:
                                type: string
                            type: object
                          type: array
                        gitea:
                          properties:
                            api:
                              type: string
                            insecure:
                              type: boolean
                            labels:
                              items:
                                type: string
                              type: array
                            owner:
                              type: string
                            repo:
                              type: string
                            tokenRef:
                              properties:
                                key:
                                  type: string
                                secretName:
                                  type: string
                              required:
                              - secretName
                              - key
                              type: object
                          required:
                          - owner
                          - repo
                          - api
                          type: object
                        github:
                          properties:
                            api:
                              type: string
                            appSecretName:
                              description: A repo-creds Secret that holds a GitHub
                                App's key.
                              type: string
                            labels:
                              items:
                                type: string
                              type: array
                            owner:
                              type: string
                            repo:
                              type: string
                            tokenRef:
                              properties:
                                key:
                                  type: string
                                secretName:
                                  type: string
                              required:
                              - secretName
                              - key
                              type: object
                          required:
                          - owner
                          - repo
                          type: object
                        gitlab:
                          properties:
                            api:
                              type: string
                            caRef:
                              properties:
                                configMapName:
                                  type: string
                                key:
                                  type: string
                              required:
                              - configMapName
                              - key
                              type: object
                            insecure:
                              type: boolean
                            labels:
                              items:
                                type: string
                              type: array
                            project:
                              description: The project's number or full path.
                              type: string
                            pullRequestState:
                              description: opened, closed, merged or locked. Empty
                                means all.
                              type: string
                            tokenRef:
                              properties:
                                key:
                                  type: string
                                secretName:
                                  type: string
                              required:
                              - secretName
                              - key
                              type: object
                          required:
                          - project
                          type: object
                        requeueAfterSeconds:
                          format: int64
                          type: integer
                        template:
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                        values:
                          additionalProperties:
                            type: string
                          type: object
                      type: object
                    scmProvider:
                      description: One result for each repository of an organisation.
                      properties:
                        awsCodeCommit:
                          properties:
                            allBranches:
                              type: boolean
                            region:
                              type: string
                            role:
                              description: An IAM role to assume.
                              type: string
                            tagFilters:
                              items:
                                properties:
                                  key:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - key
                                type: object
                              type: array
                          type: object
                        azureDevOps:
                          properties:
                            accessTokenRef:
                              properties:
                                key:
                                  type: string
                                secretName:
                                  type: string
                              required:
                              - secretName
                              - key
                              type: object
                            allBranches:
                              type: boolean
                            api:
                              type: string
                            organization:
                              type: string
                            teamProject:
                              type: string
                          required:
                          - organization
                          - teamProject
                          - accessTokenRef
                          type: object
                        bitbucket:
                          properties:
                            allBranches:
                              type: boolean
                            appPasswordRef:
                              properties:
                                key:
                                  type: string
                                secretName:
                                  type: string
                              required:
                              - secretName
                              - key
                              type: object
                            owner:
                              type: string
                            user:
                              type: string
                          required:
                          - owner
                          - user
                          - appPasswordRef
                          type: object
                        bitbucketServer:
                          properties:
                            allBranches:
                              type: boolean
                            api:
                              type: string
                            basicAuth:
                              properties:
                                passwordRef:
                                  properties:
                                    key:
                                      type: string
                                    secretName:
                                      type: string
                                  required:
                                  - secretName
                                  - key
                                  type: object
                                username:
                                  type: string
                              required:
                              - username
                              - passwordRef
                              type: object
                            bearerToken:
                              properties:
                                tokenRef:
                                  properties:
                                    key:
                                      type: string
                                    secretName:
                                      type: string
                                  required:
                                  - secretName
                                  - key
                                  type: object
                              required:
                              - tokenRef
                              type: object
                            caRef:
                              properties:
                                configMapName:
                                  type: string
                                key:
                                  type: string
                              required:
                              - configMapName
                              - key
                              type: object
                            insecure:
                              type: boolean
                            project:
                              type: string
                          required:
                          - project
                          - api
                          type: object
                        cloneProtocol:
                          description: ssh or https.
                          type: string
                        filters:
                          description: A repository is kept if it meets every condition
                            of any one filter.
                          items:
                            properties:
                              branchMatch:
                                type: string
                              labelMatch:
                                type: string
                              pathsDoNotExist:
                                items:
                                  type: string
                                type: array
                              pathsExist:
                                items:
                                  type: string
                                type: array
                              repositoryMatch:
                                type: string
                            type: object
                          type: array
                        gitea:
                          properties:
                            allBranches:
                              type: boolean
                            api:
                              type: string
                            excludeArchivedRepos:
                              type: boolean
                            insecure:
                              type: boolean
                            owner:
                              type: string
                            tokenRef:
                              properties:
                                key:
                                  type: string
                                secretName:
                                  type: string
                              required:
                              - secretName
                              - key
                              type: object
                          required:
                          - owner
                          - api
                          type: object
                        github:
                          properties:
                            allBranches:
                              type: boolean
                            api:
                              type: string
                            appSecretName:
                              description: A repo-creds Secret that holds a GitHub
                                App's key.
                              type: string
                            excludeArchivedRepos:
                              type: boolean
                            organization:
                              type: string
                            tokenRef:
                              properties:
                                key:
                                  type: string
                                secretName:
                                  type: string
                              required:
                              - secretName
                              - key
                              type: object
                          required:
                          - organization
                          type: object
                        gitlab:
                          properties:
                            allBranches:
                              type: boolean
                            api:
                              type: string
                            caRef:
                              properties:
                                configMapName:
                                  type: string
                                key:
                                  type: string
                              required:
                              - configMapName
                              - key
                              type: object
                            group:
                              type: string
                            includeArchivedRepos:
                              description: Archived projects are left out only if
                                this is false.
                              type: boolean
                            includeSharedProjects:
                              description: The default is true.
                              type: boolean
                            includeSubgroups:
                              type: boolean
                            insecure:
                              type: boolean
                            tokenRef:
                              properties:
                                key:
                                  type: string
                                secretName:
                                  type: string
                              required:
                              - secretName
                              - key
                              type: object
                            topic:
                              type: string
                          required:
                          - group
                          type: object
                        requeueAfterSeconds:
                          format: int64
                          type: integer
                        template:
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-preserve-unknown-fields: true
                        values:
                          additionalProperties:
                            type: string
                          type: object
                      type: object
                    selector:
                      description: Keeps only results whose parameters match.
                      properties:
                        matchExpressions:
                          items:
                            properties:
                              key:
                                type: string
                              operator:
                                description: In, NotIn, Exists or DoesNotExist.
                                type: string
                              values:
                                items:
                                  type: string
                                type: array
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                        matchLabels:
                          additionalProperties:
                            type: string
                          type: object
                      type: object
                  type: object
                type: array
              goTemplate:
                description: Uses Go templates in place of `{{param}}` substitution.
                type: boolean
              goTemplateOptions:
                description: Options such as `missingkey=error`.
                items:
                  type: string
                type: array
              ignoreApplicationDifferences:
                description: Fields that others may change in the Applications.
                items:
                  properties:
                    jqPathExpressions:
                      items:
                        type: string
                      type: array
                    jsonPointers:
                      items:
                        type: string
                      type: array
                    name:
                      description: Empty means every Application.
                      type: string
                  type: object
                type: array
              preservedFields:
                description: Labels and annotations that others may set on the Applications.
                properties:
                  annotations:
                    items:
                      type: string
                    type: array
                  labels:
                    items:
                      type: string
                    type: array
                type: object
              strategy:
                description: The order in which Applications are synced and deleted.
                properties:
                  deletionOrder:
                    description: AllAtOnce or Reverse.
                    type: string
                  rollingSync:
                    properties:
                      steps:
                        items:
                          properties:
                            matchExpressions:
                              description: Picks the step's Applications by their
                                labels.
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    description: In or NotIn.
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                type: object
                              type: array
                            maxUpdate:
                              description: How many of them, or what percentage, may
                                sync at once.
                              x-kubernetes-int-or-string: true
                          type: object
                        type: array
                    type: object
                  type:
                    description: AllAtOnce or RollingSync.
                    type: string
                type: object
              syncPolicy:
                properties:
                  applicationsSync:
                    description: create-only, create-update, create-delete or sync.
                    type: string
                  preserveResourcesOnDeletion:
                    description: Leaves an Application's objects in place when it
                      is deleted.
                    type: boolean
                type: object
              template:
                properties:
                  metadata:
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      finalizers:
                        items:
                          type: string
                        type: array
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                      name:
                        type: string
                      namespace:
                        type: string
                    type: object
                  spec:
                    properties:
                      destination:
                        description: The cluster and default namespace to deploy to.
                        properties:
                          name:
                            description: The cluster's name. Give this or `server`.
                            type: string
                          namespace:
                            description: The namespace of objects that name none.
                            type: string
                          server:
                            description: The cluster's API URL. Give this or `name`.
                            type: string
                        type: object
                      ignoreDifferences:
                        description: Fields whose differences are not drift.
                        items:
                          properties:
                            group:
                              type: string
                            jqPathExpressions:
                              description: Fields to ignore, as jq paths.
                              items:
                                type: string
                              type: array
                            jsonPointers:
                              description: Fields to ignore, as RFC 6901 pointers.
                              items:
                                type: string
                              type: array
                            kind:
                              type: string
                            managedFieldsManagers:
                              description: Field managers whose fields are ignored.
                              items:
                                type: string
                              type: array
                            name:
                              description: Empty means every name.
                              type: string
                            namespace:
                              description: Empty means every namespace.
                              type: string
                          required:
                          - kind
                          type: object
                        type: array
                      info:
                        description: Notes and links to show with the Application.
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      project:
                        description: The AppProject whose rules apply.
                        type: string
                      revisionHistoryLimit:
                        description: How many syncs the history keeps. The default
                          is 10.
                        format: int64
                        type: integer
                      source:
                        description: Where the manifests come from. Ignored when `sources`
                          is set.
                        properties:
                          chart:
                            description: The chart's name, when the URL is a Helm
                              repository.
                            type: string
                          directory:
                            description: Reads plain YAML, JSON and Jsonnet files.
                            properties:
                              exclude:
                                description: Skips files that match this glob.
                                type: string
                              include:
                                description: Reads only files that match this glob.
                                type: string
                              jsonnet:
                                properties:
                                  extVars:
                                    description: External variables.
                                    items:
                                      properties:
                                        code:
                                          description: Evaluates the value as Jsonnet.
                                          type: boolean
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                    type: array
                                  libs:
                                    description: Folders to import from, relative
                                      to the repository's root.
                                    items:
                                      type: string
                                    type: array
                                  tlas:
                                    description: Top-level arguments.
                                    items:
                                      properties:
                                        code:
                                          description: Evaluates the value as Jsonnet.
                                          type: boolean
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                    type: array
                                type: object
                              recurse:
                                description: Reads subfolders too.
                                type: boolean
                            type: object
                          helm:
                            description: Renders with Helm.
                            properties:
                              apiVersions:
                                description: Used in place of the destination's API
                                  versions.
                                items:
                                  type: string
                                type: array
                              fileParameters:
                                description: Single values read from files.
                                items:
                                  properties:
                                    name:
                                      type: string
                                    path:
                                      type: string
                                  type: object
                                type: array
                              ignoreMissingValueFiles:
                                description: Skips value files that do not exist.
                                type: boolean
                              kubeVersion:
                                description: Used in place of the destination's Kubernetes
                                  version.
                                type: string
                              namespace:
                                description: The release's namespace. The default
                                  is the destination's.
                                type: string
                              parameters:
                                description: Single values, which win over all others.
                                items:
                                  properties:
                                    forceString:
                                      description: Keeps Helm from reading the value
                                        as a number or boolean.
                                      type: boolean
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  type: object
                                type: array
                              passCredentials:
                                description: Sends the repository's credentials to
                                  other hosts too.
                                type: boolean
                              releaseName:
                                description: The default is the Application's name.
                                type: string
                              skipCrds:
                                description: Leaves out the chart's `crds` folder.
                                type: boolean
                              skipSchemaValidation:
                                description: Does not check values against the chart's
                                  schema.
                                type: boolean
                              skipTests:
                                description: Leaves out the chart's tests.
                                type: boolean
                              valueFiles:
                                description: Value files, of which later ones win.
                                items:
                                  type: string
                                type: array
                              values:
                                description: Values as YAML text. They win over value
                                  files.
                                type: string
                              valuesObject:
                                description: Values as an object. It replaces `values`.
                                x-kubernetes-preserve-unknown-fields: true
                              version:
                                description: The major version of Helm.
                                type: string
                            type: object
                          kustomize:
                            description: Renders with Kustomize.
                            properties:
                              apiVersions:
                                description: The API versions for charts that Kustomize
                                  renders.
                                items:
                                  type: string
                                type: array
                              commonAnnotations:
                                additionalProperties:
                                  type: string
                                type: object
                              commonAnnotationsEnvsubst:
                                description: Expands build variables in common annotations.
                                type: boolean
                              commonLabels:
                                additionalProperties:
                                  type: string
                                type: object
                              components:
                                description: Components added to those of the kustomization.
                                items:
                                  type: string
                                type: array
                              forceCommonAnnotations:
                                description: Overwrites common annotations that the
                                  kustomization already has.
                                type: boolean
                              forceCommonLabels:
                                description: Overwrites common labels that the kustomization
                                  already has.
                                type: boolean
                              ignoreMissingComponents:
                                description: Skips components that do not exist.
                                type: boolean
                              images:
                                description: Image overrides, as `[old=]new[:tag]`.
                                items:
                                  type: string
                                type: array
                              kubeVersion:
                                description: The Kubernetes version for charts that
                                  Kustomize renders.
                                type: string
                              labelIncludeTemplates:
                                description: With `labelWithoutSelector`, still labels
                                  pod templates.
                                type: boolean
                              labelWithoutSelector:
                                description: Keeps common labels out of selectors
                                  and pod templates.
                                type: boolean
                              namePrefix:
                                type: string
                              nameSuffix:
                                type: string
                              namespace:
                                description: The namespace to set on every object.
                                type: string
                              patches:
                                description: Patches added to those of the kustomization.
                                items:
                                  properties:
                                    options:
                                      additionalProperties:
                                        type: boolean
                                      type: object
                                    patch:
                                      description: The patch itself.
                                      type: string
                                    path:
                                      description: A file that holds the patch.
                                      type: string
                                    target:
                                      properties:
                                        annotationSelector:
                                          type: string
                                        group:
                                          type: string
                                        kind:
                                          type: string
                                        labelSelector:
                                          type: string
                                        name:
                                          type: string
                                        namespace:
                                          type: string
                                        version:
                                          type: string
                                      type: object
                                  type: object
                                type: array
                              replicas:
                                description: Replica counts by workload name.
                                items:
                                  properties:
                                    count:
                                      x-kubernetes-int-or-string: true
                                    name:
                                      type: string
                                  required:
                                  - name
                                  - count
                                  type: object
                                type: array
                              version:
                                description: Picks one of the Kustomize versions that
                                  `argocd-cm` lists.
                                type: string
                            type: object
                          name:
                            description: A name to show for this source.
                            type: string
                          path:
                            description: The folder within the repository.
                            type: string
                          plugin:
                            description: Renders with a plugin.
                            properties:
                              env:
                                description: Variables that the plugin sees with the
                                  prefix `ARGOCD_ENV_`.
                                items:
                                  properties:
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                type: array
                              name:
                                description: Empty picks the plugin whose discovery
                                  rule matches.
                                type: string
                              parameters:
                                items:
                                  properties:
                                    array:
                                      items:
                                        type: string
                                      type: array
                                    map:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    name:
                                      type: string
                                    string:
                                      type: string
                                  type: object
                                type: array
                            type: object
                          ref:
                            description: Lets other sources read value files from
                              this one, as `$REF/path`.
                            type: string
                          repoURL:
                            description: A Git repository, a Helm repository or an
                              OCI artifact.
                            type: string
                          tagPrefix:
                            description: Only tags that start with this count, and
                              `targetRevision` is about the rest of their names.
                            type: string
                          targetRevision:
                            description: A branch, tag, commit, version or version
                              range. Empty means HEAD.
                            type: string
                        required:
                        - repoURL
                        type: object
                      sourceHydrator:
                        description: Renders a source into a Git branch, and syncs
                          from that branch.
                        properties:
                          drySource:
                            description: What to render.
                            properties:
                              directory:
                                properties:
                                  exclude:
                                    description: Skips files that match this glob.
                                    type: string
                                  include:
                                    description: Reads only files that match this
                                      glob.
                                    type: string
                                  jsonnet:
                                    properties:
                                      extVars:
                                        description: External variables.
                                        items:
                                          properties:
                                            code:
                                              description: Evaluates the value as
                                                Jsonnet.
                                              type: boolean
                                            name:
                                              type: string
                                            value:
                                              type: string
                                          required:
                                          - name
                                          - value
                                          type: object
                                        type: array
                                      libs:
                                        description: Folders to import from, relative
                                          to the repository's root.
                                        items:
                                          type: string
                                        type: array
                                      tlas:
                                        description: Top-level arguments.
                                        items:
                                          properties:
                                            code:
                                              description: Evaluates the value as
                                                Jsonnet.
                                              type: boolean
                                            name:
                                              type: string
                                            value:
                                              type: string
                                          required:
                                          - name
                                          - value
                                          type: object
                                        type: array
                                    type: object
                                  recurse:
                                    description: Reads subfolders too.
                                    type: boolean
                                type: object
                              helm:
                                properties:
                                  apiVersions:
                                    description: Used in place of the destination's
                                      API versions.
                                    items:
                                      type: string
                                    type: array
                                  fileParameters:
                                    description: Single values read from files.
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        path:
                                          type: string
                                      type: object
                                    type: array
                                  ignoreMissingValueFiles:
                                    description: Skips value files that do not exist.
                                    type: boolean
                                  kubeVersion:
                                    description: Used in place of the destination's
                                      Kubernetes version.
                                    type: string
                                  namespace:
                                    description: The release's namespace. The default
                                      is the destination's.
                                    type: string
                                  parameters:
                                    description: Single values, which win over all
                                      others.
                                    items:
                                      properties:
                                        forceString:
                                          description: Keeps Helm from reading the
                                            value as a number or boolean.
                                          type: boolean
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      type: object
                                    type: array
                                  passCredentials:
                                    description: Sends the repository's credentials
                                      to other hosts too.
                                    type: boolean
                                  releaseName:
                                    description: The default is the Application's
                                      name.
                                    type: string
                                  skipCrds:
                                    description: Leaves out the chart's `crds` folder.
                                    type: boolean
                                  skipSchemaValidation:
                                    description: Does not check values against the
                                      chart's schema.
                                    type: boolean
                                  skipTests:
                                    description: Leaves out the chart's tests.
                                    type: boolean
                                  valueFiles:
                                    description: Value files, of which later ones
                                      win.
                                    items:
                                      type: string
                                    type: array
                                  values:
                                    description: Values as YAML text. They win over
                                      value files.
                                    type: string
                                  valuesObject:
                                    description: Values as an object. It replaces
                                      `values`.
                                    x-kubernetes-preserve-unknown-fields: true
                                  version:
                                    description: The major version of Helm.
                                    type: string
                                type: object
                              kustomize:
                                properties:
                                  apiVersions:
                                    description: The API versions for charts that
                                      Kustomize renders.
                                    items:
                                      type: string
                                    type: array
                                  commonAnnotations:
                                    additionalProperties:
                                      type: string
                                    type: object
                                  commonAnnotationsEnvsubst:
                                    description: Expands build variables in common
                                      annotations.
                                    type: boolean
                                  commonLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                  components:
                                    description: Components added to those of the
                                      kustomization.
                                    items:
                                      type: string
                                    type: array
                                  forceCommonAnnotations:
                                    description: Overwrites common annotations that
                                      the kustomization already has.
                                    type: boolean
                                  forceCommonLabels:
                                    description: Overwrites common labels that the
                                      kustomization already has.
                                    type: boolean
                                  ignoreMissingComponents:
                                    description: Skips components that do not exist.
                                    type: boolean
                                  images:
                                    description: Image overrides, as `[old=]new[:tag]`.
                                    items:
                                      type: string
                                    type: array
                                  kubeVersion:
                                    description: The Kubernetes version for charts
                                      that Kustomize renders.
                                    type: string
                                  labelIncludeTemplates:
                                    description: With `labelWithoutSelector`, still
                                      labels pod templates.
                                    type: boolean
                                  labelWithoutSelector:
                                    description: Keeps common labels out of selectors
                                      and pod templates.
                                    type: boolean
                                  namePrefix:
                                    type: string
                                  nameSuffix:
                                    type: string
                                  namespace:
                                    description: The namespace to set on every object.
                                    type: string
                                  patches:
                                    description: Patches added to those of the kustomization.
                                    items:
                                      properties:
                                        options:
                                          additionalProperties:
                                            type: boolean
                                          type: object
                                        patch:
                                          description: The patch itself.
                                          type: string
                                        path:
                                          description: A file that holds the patch.
                                          type: string
                                        target:
                                          properties:
                                            annotationSelector:
                                              type: string
                                            group:
                                              type: string
                                            kind:
                                              type: string
                                            labelSelector:
                                              type: string
                                            name:
                                              type: string
                                            namespace:
                                              type: string
                                            version:
                                              type: string
                                          type: object
                                      type: object
                                    type: array
                                  replicas:
                                    description: Replica counts by workload name.
                                    items:
                                      properties:
                                        count:
                                          x-kubernetes-int-or-string: true
                                        name:
                                          type: string
                                      required:
                                      - name
                                      - count
                                      type: object
                                    type: array
                                  version:
                                    description: Picks one of the Kustomize versions
                                      that `argocd-cm` lists.
                                    type: string
                                type: object
                              path:
                                type: string
                              plugin:
                                properties:
                                  env:
                                    description: Variables that the plugin sees with
                                      the prefix `ARGOCD_ENV_`.
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                    type: array
                                  name:
                                    description: Empty picks the plugin whose discovery
                                      rule matches.
                                    type: string
                                  parameters:
                                    items:
                                      properties:
                                        array:
                                          items:
                                            type: string
                                          type: array
                                        map:
                                          additionalProperties:
                                            type: string
                                          type: object
                                        name:
                                          type: string
                                        string:
                                          type: string
                                      type: object
                                    type: array
                                type: object
                              repoURL:
                                type: string
                              targetRevision:
                                type: string
                            required:
                            - repoURL
                            - targetRevision
                            - path
                            type: object
                          hydrateTo:
                            description: A staging branch to commit to in place of
                              the one that is synced.
                            properties:
                              targetBranch:
                                type: string
                            required:
                            - targetBranch
                            type: object
                          syncSource:
                            description: Where the rendered manifests are synced from.
                            properties:
                              path:
                                description: A folder below the repository's root.
                                  Hydration replaces its content.
                                type: string
                              repoURL:
                                description: The default is the dry source's repository.
                                type: string
                              targetBranch:
                                type: string
                            required:
                            - targetBranch
                            - path
                            type: object
                        required:
                        - drySource
                        - syncSource
                        type: object
                      sources:
                        description: Several sources, rendered together. Of two objects
                          with one name, the later wins.
                        items:
                          properties:
                            chart:
                              description: The chart's name, when the URL is a Helm
                                repository.
                              type: string
                            directory:
                              description: Reads plain YAML, JSON and Jsonnet files.
                              properties:
                                exclude:
                                  description: Skips files that match this glob.
                                  type: string
                                include:
                                  description: Reads only files that match this glob.
                                  type: string
                                jsonnet:
                                  properties:
                                    extVars:
                                      description: External variables.
                                      items:
                                        properties:
                                          code:
                                            description: Evaluates the value as Jsonnet.
                                            type: boolean
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                    libs:
                                      description: Folders to import from, relative
                                        to the repository's root.
                                      items:
                                        type: string
                                      type: array
                                    tlas:
                                      description: Top-level arguments.
                                      items:
                                        properties:
                                          code:
                                            description: Evaluates the value as Jsonnet.
                                            type: boolean
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                  type: object
                                recurse:
                                  description: Reads subfolders too.
                                  type: boolean
                              type: object
                            helm:
                              description: Renders with Helm.
                              properties:
                                apiVersions:
                                  description: Used in place of the destination's
                                    API versions.
                                  items:
                                    type: string
                                  type: array
                                fileParameters:
                                  description: Single values read from files.
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      path:
                                        type: string
                                    type: object
                                  type: array
                                ignoreMissingValueFiles:
                                  description: Skips value files that do not exist.
                                  type: boolean
                                kubeVersion:
                                  description: Used in place of the destination's
                                    Kubernetes version.
                                  type: string
                                namespace:
                                  description: The release's namespace. The default
                                    is the destination's.
                                  type: string
                                parameters:
                                  description: Single values, which win over all others.
                                  items:
                                    properties:
                                      forceString:
                                        description: Keeps Helm from reading the value
                                          as a number or boolean.
                                        type: boolean
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    type: object
                                  type: array
                                passCredentials:
                                  description: Sends the repository's credentials
                                    to other hosts too.
                                  type: boolean
                                releaseName:
                                  description: The default is the Application's name.
                                  type: string
                                skipCrds:
                                  description: Leaves out the chart's `crds` folder.
                                  type: boolean
                                skipSchemaValidation:
                                  description: Does not check values against the chart's
                                    schema.
                                  type: boolean
                                skipTests:
                                  description: Leaves out the chart's tests.
                                  type: boolean
                                valueFiles:
                                  description: Value files, of which later ones win.
                                  items:
                                    type: string
                                  type: array
                                values:
                                  description: Values as YAML text. They win over
                                    value files.
                                  type: string
                                valuesObject:
                                  description: Values as an object. It replaces `values`.
                                  x-kubernetes-preserve-unknown-fields: true
                                version:
                                  description: The major version of Helm.
                                  type: string
                              type: object
                            kustomize:
                              description: Renders with Kustomize.
                              properties:
                                apiVersions:
                                  description: The API versions for charts that Kustomize
                                    renders.
                                  items:
                                    type: string
                                  type: array
                                commonAnnotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                commonAnnotationsEnvsubst:
                                  description: Expands build variables in common annotations.
                                  type: boolean
                                commonLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                components:
                                  description: Components added to those of the kustomization.
                                  items:
                                    type: string
                                  type: array
                                forceCommonAnnotations:
                                  description: Overwrites common annotations that
                                    the kustomization already has.
                                  type: boolean
                                forceCommonLabels:
                                  description: Overwrites common labels that the kustomization
                                    already has.
                                  type: boolean
                                ignoreMissingComponents:
                                  description: Skips components that do not exist.
                                  type: boolean
                                images:
                                  description: Image overrides, as `[old=]new[:tag]`.
                                  items:
                                    type: string
                                  type: array
                                kubeVersion:
                                  description: The Kubernetes version for charts that
                                    Kustomize renders.
                                  type: string
                                labelIncludeTemplates:
                                  description: With `labelWithoutSelector`, still
                                    labels pod templates.
                                  type: boolean
                                labelWithoutSelector:
                                  description: Keeps common labels out of selectors
                                    and pod templates.
                                  type: boolean
                                namePrefix:
                                  type: string
                                nameSuffix:
                                  type: string
                                namespace:
                                  description: The namespace to set on every object.
                                  type: string
                                patches:
                                  description: Patches added to those of the kustomization.
                                  items:
                                    properties:
                                      options:
                                        additionalProperties:
                                          type: boolean
                                        type: object
                                      patch:
                                        description: The patch itself.
                                        type: string
                                      path:
                                        description: A file that holds the patch.
                                        type: string
                                      target:
                                        properties:
                                          annotationSelector:
                                            type: string
                                          group:
                                            type: string
                                          kind:
                                            type: string
                                          labelSelector:
                                            type: string
                                          name:
                                            type: string
                                          namespace:
                                            type: string
                                          version:
                                            type: string
                                        type: object
                                    type: object
                                  type: array
                                replicas:
                                  description: Replica counts by workload name.
                                  items:
                                    properties:
                                      count:
                                        x-kubernetes-int-or-string: true
                                      name:
                                        type: string
                                    required:
                                    - name
                                    - count
                                    type: object
                                  type: array
                                version:
                                  description: Picks one of the Kustomize versions
                                    that `argocd-cm` lists.
                                  type: string
                              type: object
                            name:
                              description: A name to show for this source.
                              type: string
                            path:
                              description: The folder within the repository.
                              type: string
                            plugin:
                              description: Renders with a plugin.
                              properties:
                                env:
                                  description: Variables that the plugin sees with
                                    the prefix `ARGOCD_ENV_`.
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                name:
                                  description: Empty picks the plugin whose discovery
                                    rule matches.
                                  type: string
                                parameters:
                                  items:
                                    properties:
                                      array:
                                        items:
                                          type: string
                                        type: array
                                      map:
                                        additionalProperties:
                                          type: string
                                        type: object
                                      name:
                                        type: string
                                      string:
                                        type: string
                                    type: object
                                  type: array
                              type: object
                            ref:
                              description: Lets other sources read value files from
                                this one, as `$REF/path`.
                              type: string
                            repoURL:
                              description: A Git repository, a Helm repository or
                                an OCI artifact.
                              type: string
                            tagPrefix:
                              description: Only tags that start with this count, and
                                `targetRevision` is about the rest of their names.
                              type: string
                            targetRevision:
                              description: A branch, tag, commit, version or version
                                range. Empty means HEAD.
                              type: string
                          required:
                          - repoURL
                          type: object
                        type: array
                      syncPolicy:
                        description: When and how to sync.
                        properties:
                          automated:
                            description: Syncs without being asked.
                            properties:
                              allowEmpty:
                                description: Lets pruning delete the Application's
                                  last object.
                                type: boolean
                              enabled:
                                description: False switches automation off while keeping
                                  its settings.
                                type: boolean
                              prune:
                                description: Deletes objects that have left the source.
                                type: boolean
                              selfHeal:
                                description: Undoes changes made in the cluster.
                                type: boolean
                            type: object
                          managedNamespaceMetadata:
                            description: Labels and annotations for a namespace made
                              by `CreateNamespace=true`.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                type: object
                              labels:
                                additionalProperties:
                                  type: string
                                type: object
                            type: object
                          retry:
                            description: How a failed automated sync is retried.
                            properties:
                              backoff:
                                properties:
                                  duration:
                                    description: The first wait, in seconds or as
                                      a duration such as `2m`.
                                    type: string
                                  factor:
                                    description: What each wait is multiplied by.
                                    format: int64
                                    type: integer
                                  maxDuration:
                                    description: The longest wait.
                                    type: string
                                type: object
                              limit:
                                description: How many times to retry. A negative number
                                  means without end.
                                format: int64
                                type: integer
                              refresh:
                                description: Retries with the newest revision in place
                                  of the one that failed.
                                type: boolean
                            type: object
                          syncOptions:
                            description: Options such as `CreateNamespace=true`.
                            items:
                              type: string
                            type: array
                        type: object
                    required:
                    - destination
                    - project
                    type: object
                required:
                - metadata
                - spec
                type: object
              templatePatch:
                description: A Go template whose output is merged into each Application.
                type: string
            required:
            - generators
            - template
            type: object
          status:
            description: What was last observed and done.
            properties:
              applicationStatus:
                description: Each Application's place in a rolling sync.
                items:
                  properties:
                    application:
                      type: string
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    status:
                      description: Waiting, Pending, Progressing or Healthy.
                      type: string
                    step:
                      type: string
                    targetRevisions:
                      items:
                        type: string
                      type: array
                  required:
                  - application
                  - status
                  - message
                  - step
                  - targetRevisions
                  type: object
                type: array
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    reason:
                      type: string
                    status:
                      description: True, False or Unknown.
                      type: string
                    type:
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  type: object
                type: array
              health:
                properties:
                  lastTransitionTime:
                    format: date-time
                    type: string
                  message:
                    type: string
                  status:
                    description: Healthy, Suspended, Progressing, Missing, Degraded
                      or Unknown.
                    type: string
                type: object
              resources:
                description: The generated Applications. A long list is cut short.
                items:
                  properties:
                    group:
                      type: string
                    health:
                      properties:
                        lastTransitionTime:
                          format: date-time
                          type: string
                        message:
                          type: string
                        status:
                          description: Healthy, Suspended, Progressing, Missing, Degraded
                            or Unknown.
                          type: string
                      type: object
                    hook:
                      type: boolean
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    requiresDeletionConfirmation:
                      description: Deleting the object waits for someone's approval.
                      type: boolean
                    requiresPruning:
                      description: The object is in the cluster but no longer in the
                        sources.
                      type: boolean
                    status:
                      type: string
                    syncWave:
                      format: int64
                      type: integer
                    version:
                      type: string
                  type: object
                type: array
              resourcesCount:
                description: How many Applications there are in all.
                format: int64
                type: integer
            type: object
        required:
        - metadata
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/name: appprojects.argoproj.io
  name: appprojects.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: AppProject
    listKind: AppProjectList
    plural: appprojects
    shortNames:
    - appproj
    - appprojs
    singular: appproject
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: The rules.
            properties:
              clusterResourceBlacklist:
                description: Forbidden cluster-scoped objects.
                items:
                  properties:
                    group:
                      type: string
                    kind:
                      type: string
                    name:
                      description: Empty means every name.
                      type: string
                  required:
                  - group
                  - kind
                  type: object
                type: array
              clusterResourceWhitelist:
                description: Permitted cluster-scoped objects. Without it, none is.
                items:
                  properties:
                    group:
                      type: string
                    kind:
                      type: string
                    name:
                      description: Empty means every name.
                      type: string
                  required:
                  - group
                  - kind
                  type: object
                type: array
              description:
                type: string
              destinationServiceAccounts:
                description: The ServiceAccounts that syncs impersonate. The first
                  match is used.
                items:
                  properties:
                    defaultServiceAccount:
                      description: '`name` in the destination namespace, or `namespace:name`.'
                      type: string
                    namespace:
                      type: string
                    server:
                      type: string
                  required:
                  - server
                  - defaultServiceAccount
                  type: object
                type: array
              destinations:
                description: Globs of permitted clusters and namespaces. One that
                  starts with `!` forbids.
                items:
                  properties:
                    name:
                      description: The cluster's name. Give this or `server`.
                      type: string
                    namespace:
                      description: The namespace of objects that name none.
                      type: string
                    server:
                      description: The cluster's API URL. Give this or `name`.
                      type: string
                  type: object
                type: array
              namespaceResourceBlacklist:
                description: Forbidden namespaced kinds.
                items:
                  properties:
                    group:
                      type: string
                    kind:
                      type: string
                  required:
                  - group
                  - kind
                  type: object
                type: array
              namespaceResourceWhitelist:
                description: Permitted namespaced kinds. Without it, all are.
                items:
                  properties:
                    group:
                      type: string
                    kind:
                      type: string
                  required:
                  - group
                  - kind
                  type: object
                type: array
              orphanedResources:
                description: Looks for objects in destination namespaces that no Application
                  manages.
                properties:
                  ignore:
                    description: Globs of objects that are not orphans.
                    items:
                      properties:
                        group:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                      type: object
                    type: array
                  warn:
                    description: Reports orphans in a condition.
                    type: boolean
                type: object
              permitOnlyProjectScopedClusters:
                description: Permits only clusters whose Secret names this project.
                type: boolean
              roles:
                description: Rights within the project, for groups and tokens.
                items:
                  properties:
                    description:
                      type: string
                    groups:
                      description: Single sign-on groups that have the role.
                      items:
                        type: string
                      type: array
                    jwtTokens:
                      items:
                        properties:
                          exp:
                            description: When it expires, in Unix seconds.
                            format: int64
                            type: integer
                          iat:
                            description: When it was issued, in Unix seconds.
                            format: int64
                            type: integer
                          id:
                            type: string
                        required:
                        - iat
                        type: object
                      type: array
                    name:
                      type: string
                    policies:
                      description: RBAC lines whose subject is `proj:PROJECT:ROLE`.
                      items:
                        type: string
                      type: array
                  required:
                  - name
                  type: object
                type: array
              signatureKeys:
                description: GnuPG keys, one of which must have signed each revision.
                items:
                  properties:
                    keyID:
                      type: string
                  required:
                  - keyID
                  type: object
                type: array
              sourceIntegrity:
                description: The same for each repository by itself. It replaces `signatureKeys`.
                properties:
                  git:
                    properties:
                      policies:
                        description: The first that names a repository is its policy.
                        items:
                          properties:
                            gpg:
                              properties:
                                keys:
                                  items:
                                    type: string
                                  type: array
                                mode:
                                  description: none, head, or strict for the whole
                                    history since the last sealing commit.
                                  type: string
                              type: object
                            repos:
                              items:
                                properties:
                                  url:
                                    description: A glob. One that starts with `!`
                                      leaves out.
                                    type: string
                                type: object
                              type: array
                          type: object
                        type: array
                    type: object
                type: object
              sourceNamespaces:
                description: Namespaces besides the operator's whose Applications
                  may use the project.
                items:
                  type: string
                type: array
              sourceRepos:
                description: Globs of permitted repositories. One that starts with
                  `!` forbids.
                items:
                  type: string
                type: array
              syncWindows:
                description: When syncs may run.
                items:
                  properties:
                    andOperator:
                      description: Applies only where every list that is set matches,
                        in place of any.
                      type: boolean
                    applications:
                      description: Globs of Application names.
                      items:
                        type: string
                      type: array
                    clusters:
                      description: Globs of cluster names or URLs.
                      items:
                        type: string
                      type: array
                    description:
                      type: string
                    duration:
                      description: How long it stays open, such as `1h30m`.
                      type: string
                    kind:
                      description: allow or deny.
                      type: string
                    manualSync:
                      description: Lets manual syncs through when the window would
                        hold them.
                      type: boolean
                    namespaces:
                      description: Globs of destination namespaces.
                      items:
                        type: string
                      type: array
                    schedule:
                      description: When the window opens, as five cron fields.
                      type: string
                    syncOverrun:
                      description: Lets a sync that was allowed to start run on when
                        the window would hold it.
                      type: boolean
                    timeZone:
                      description: The schedule's IANA time zone. The default is UTC.
                      type: string
                  type: object
                type: array
            type: object
          status:
            properties:
              jwtTokensByRole:
                additionalProperties:
                  properties:
                    items:
                      items:
                        properties:
                          exp:
                            description: When it expires, in Unix seconds.
                            format: int64
                            type: integer
                          iat:
                            description: When it was issued, in Unix seconds.
                            format: int64
                            type: integer
                          id:
                            type: string
                        required:
                        - iat
                        type: object
                      type: array
                  type: object
                type: object
            type: object
        required:
        - metadata
        - spec
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/name: holds.argosy.dev
  name: holds.argosy.dev
spec:
  group: argosy.dev
  names:
    kind: Hold
    listKind: HoldList
    plural: holds
    shortNames: []
    singular: hold
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.until
      name: Until
      type: string
    - jsonPath: .spec.reason
      name: Reason
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              application:
                description: A name, with its namespace in front outside the control
                  namespace.
                type: string
              cluster:
                description: A destination cluster's name or address.
                type: string
              reason:
                type: string
              requestedBy:
                type: string
              selector:
                description: A label selector, as kubectl takes it.
                type: string
              until:
                format: date-time
                type: string
            required:
            - reason
            - until
            type: object
        required:
        - metadata
        - spec
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/name: pins.argosy.dev
  name: pins.argosy.dev
spec:
  group: argosy.dev
  names:
    kind: Pin
    listKind: PinList
    plural: pins
    shortNames: []
    singular: pin
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              inPlaceOf:
                description: What it would run without this pin. The pin ends when
                  that has other content.
                properties:
                  content:
                    description: Absent until the sources have been read.
                    type: string
                  revisions:
                    description: The resolved revision of each source.
                    items:
                      type: string
                    type: array
                  spec:
                    description: The sources, destination, sync options and ignore
                      rules, as JSON.
                    type: string
                type: object
              isRollback:
                type: boolean
              release:
                properties:
                  content:
                    description: Absent until the sources have been read.
                    type: string
                  revisions:
                    description: The resolved revision of each source.
                    items:
                      type: string
                    type: array
                  spec:
                    description: The sources, destination, sync options and ignore
                      rules, as JSON.
                    type: string
                type: object
              requestedBy:
                type: string
            required:
            - release
            - inPlaceOf
            type: object
        required:
        - metadata
        - spec
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/name: pinsets.argosy.dev
  name: pinsets.argosy.dev
spec:
  group: argosy.dev
  names:
    kind: PinSet
    listKind: PinSetList
    plural: pinsets
    shortNames: []
    singular: pinset
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          members:
            type: object
            x-kubernetes-map-type: atomic
            x-kubernetes-preserve-unknown-fields: true
          metadata:
            type: object
          number:
            description: Of two that list a member, the higher number counts.
            format: int64
            type: integer
          set:
            description: The ApplicationSet.
            type: string
        required:
        - metadata
        - set
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/name: setrollouts.argosy.dev
  name: setrollouts.argosy.dev
spec:
  group: argosy.dev
  names:
    kind: SetRollout
    listKind: SetRolloutList
    plural: setrollouts
    shortNames: []
    singular: setrollout
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          requests:
            additionalProperties:
              properties:
                lane:
                  description: Absent means every lane.
                  type: string
                requestedBy:
                  type: string
                tokens:
                  description: 'For an approval: the `awaits` of each step that is
                    approved.'
                  items:
                    type: string
                  type: array
                verb:
                  description: Approve, Pause, Resume, Abort or Retry.
                  type: string
              required:
              - verb
              type: object
            description: What people have asked for, in the order of the keys. Each
              is removed once it is done.
            type: object
          status:
            type: object
            x-kubernetes-map-type: atomic
            x-kubernetes-preserve-unknown-fields: true
        required:
        - metadata
        type: object
    served: true
    storage: true
