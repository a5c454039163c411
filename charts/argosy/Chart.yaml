apiVersion: v2
name: argosy
description: GitOps for fleets of Kubernetes clusters, compatible with Argo CD
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
keywords: [gitops, continuous-delivery, argo-cd]
