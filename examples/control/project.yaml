# What the fleet's Applications may do: deploy one repository into namespaces of their own.
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: fleet
  namespace: argocd
spec:
  sourceRepos:
    - https://git.example.com/org/fleet.git
  destinations:
    - server: "*"
      namespace: fleet-*
  clusterResourceWhitelist:
    - group: ""
      kind: Namespace
      name: fleet-*
