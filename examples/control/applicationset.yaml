# One Application for each folder under apps/, on each registered cluster.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: fleet
  namespace: argocd
spec:
  generators:
    - matrix:
        generators:
          - git:
              repoURL: https://git.example.com/org/fleet.git
              revision: main
              directories:
                - path: apps/*
          - clusters: {}
  template:
    metadata:
      name: "{{path.basename}}-{{name}}"
      annotations:
        notifications.argoproj.io/subscribe.on-rolled-out.alerts: ""
      labels:
        service: "{{path.basename}}"
        cluster: "{{name}}"
    spec:
      project: fleet
      source:
        repoURL: https://git.example.com/org/fleet.git
        targetRevision: main
        path: "{{path}}"
      destination:
        server: "{{server}}"
        namespace: "fleet-{{path.basename}}"
      syncPolicy:
        automated:
          prune: true
          selfHeal: true
        syncOptions:
          - CreateNamespace=true
