# Install beside an Argo CD's CRDs, ConfigMaps, Secrets and projects: use them, and create none.
existingInstallation: false

# Clusters and ApplicationSets are spread over the replicas.
replicas: 1

image:
  repository: argosy
  # The chart's appVersion unless given.
  tag: ""
  # sha256:…, which wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Replaces the name that the chart's objects get from the release.
fullnameOverride: ""

# On every object and pod.
commonLabels: {}

# More manifests, as objects or as text. They are templates.
extraObjects: []

crds:
  # They are upgraded with the chart, and stay after an uninstall.
  install: true

rbac:
  create: true
  # Empty: every right in the whole cluster. Otherwise: every right in these namespaces alone.
  namespaces: []
  # In place of every right, such as read access and writes to chosen kinds.
  rules: []

serviceAccount:
  create: true
  name: ""
  annotations: {}

# Other namespaces that may hold Applications or ApplicationSets: names, globs and /expressions/.
# With rbac.namespaces, names only.
applicationNamespaces: []
applicationSetNamespaces: []

# argocd-cm. A value that is not a string is written as YAML.
settings:
  resource.healthConventions: "true"

# argocd-cmd-params-cm. A change restarts the pods.
params: {}

# argocd-rbac-cm: policy.csv, policy.default and scopes.
policies: {}

# argocd-secret, such as webhook.github.secret. Argosy adds its own keys.
secrets: {}

# Secrets that come from elsewhere, and that the chart does not create: argocd-secret, argocd-notifications-secret.
existingSecrets: []

# For the operator, the renderer, plugins and Dex. The cluster's own addresses are added to noProxy.
proxy:
  http: ""
  https: ""
  noProxy: ""

# PEM certificates that every connection trusts, beside the image's.
extraAuthorities: ""

# argocd-tls-certs-cm: PEM certificates by host name.
tlsCertificates: {}

# argocd-gpg-keys-cm: public keys by key id.
gpgKeys: {}

# argocd-ssh-known-hosts-cm. Empty: the keys of GitHub, GitLab, Bitbucket and Azure DevOps.
knownHosts: ""

# By name, each with the keys of a repository Secret:
#   platform: {url: https://git.example.com/platform.git, username: argosy, password: ...}
repositories: {}

# The same, for every repository whose address starts with `url`.
credentialTemplates: {}

# By name, each with the keys of a cluster Secret, and its labels and annotations:
#   edge: {server: https://edge.example.com, labels: {env: prod}, config: {bearerToken: ...}}
clusters: {}

# The cluster that Argosy runs in, for generators that select by label.
inCluster:
  labels: {}
  annotations: {}

notifications:
  # argosy-notifications-cm: service.*, trigger.*, template.*, subscriptions and so on.
  config: {}
  # argocd-notifications-secret, which a service reads as $name.
  secrets: {}

# Created if it is missing, and never changed. Set create to false before you delete it.
defaultProject:
  create: true
  spec:
    sourceRepos: ["*"]
    destinations:
      - {server: "*", namespace: "*"}
    clusterResourceWhitelist:
      - {group: "*", kind: "*"}

# Serve plain HTTP, behind a proxy that ends TLS.
insecure: false

listen:
  # IPv4 and IPv6.
  address: "::"
  port: 8080
  metricsPort: 8082

log:
  # Empty: as in argocd-cmd-params-cm, else text and info.
  format: ""
  level: ""

# More flags of `argosy run`, and its container's variables and mounts.
extraArgs: []
env: []
envFrom: []
volumeMounts: []

resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 1Gi}

# The cache and the sidecars' sockets.
scratch:
  path: /var/cache/argosy
  volume:
    emptyDir: {}

# Runs Helm, Kustomize and Jsonnet, without credentials and within its own memory limit.
renderer:
  # An image built on Argosy's, with more tools or Helm plugins.
  image: ""
  env: []
  envFrom: []
  volumeMounts: []
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}

# Config management plugins by name, each a sidecar without credentials:
#   cue:
#     image: example.com/cue:1
#     spec: {generate: {command: [cue, export, --out, yaml]}}
# Also `env`, `volumeMounts`, `resources` and `securityContext`.
plugins: {}

volumes: []
initContainers: []
extraContainers: []
# Empty: replicas prefer different nodes.
topologySpreadConstraints: []
podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 999
  runAsGroup: 999
  fsGroup: 999
  seccompProfile: {type: RuntimeDefault}

securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

service:
  type: ClusterIP
  annotations: {}
  labels: {}
  nodePorts: {}  # http and https
  loadBalancerClass: ""
  loadBalancerIP: ""
  loadBalancerSourceRanges: []
  externalTrafficPolicy: ""
  ipFamilyPolicy: ""
  sessionAffinity: ""

ingress:
  enabled: false
  className: ""
  host: ""
  # A Secret with the host's certificate, if the ingress controller ends TLS.
  tlsSecret: ""
  annotations: {}

# A second host for gRPC, where the ingress controller cannot serve both on one.
grpcIngress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  annotations: {}

# For a Gateway that ends TLS. It needs `insecure`.
httpRoute:
  enabled: false
  parentRefs: []
  hostnames: []
  annotations: {}

# Rendered when there is more than one replica.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

networkPolicy:
  enabled: false
  # Peers that may reach each port. Empty: anybody.
  serverFrom: []
  metricsFrom: []
  # Empty: anywhere.
  egress: []

# The first two need the Prometheus operator's CRDs.
monitoring:
  serviceMonitor:
    enabled: false
    interval: 30s
    scrapeTimeout: ""
    namespace: ""
    honorLabels: false
    relabelings: []
    metricRelabelings: []
    labels: {}
  rules:
    enabled: false
    labels: {}
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

# For SAML, LDAP and GitHub teams. Argosy writes Dex's configuration from settings."dex.config".
dex:
  enabled: false
  image: dexidp/dex:v2.43.1
  env: []
  volumes: []
  volumeMounts: []
  resources:
    requests: {cpu: 10m, memory: 64Mi}
    limits: {memory: 256Mi}
