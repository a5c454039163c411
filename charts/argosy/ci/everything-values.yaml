# Turns on every optional part, for `helm lint` and the tests.
replicas: 3
insecure: true
applicationNamespaces: ["team-*"]
log: {format: json, level: debug}
settings:
  url: https://argosy.example.com
  exec.enabled: false
  resource.exclusions:
    - {apiGroups: [cilium.io], kinds: [CiliumIdentity]}
params: {applicationsetcontroller.policy: create-update}
policies: {policy.default: "role:readonly"}
secrets: {webhook.github.secret: example}
repositories:
  platform: {url: https://git.example.com/platform.git, username: argosy, password: example}
credentialTemplates:
  teams: {url: https://git.example.com/teams, username: argosy, password: example}
clusters:
  edge:
    server: https://edge.example.com
    labels: {env: prod}
    namespaces: [shop, cart]
    config: {bearerToken: example}
inCluster:
  labels: {env: hub}
notifications:
  config:
    service.slack: {token: $slack-token}
  secrets: {slack-token: example}
plugins:
  cue:
    image: example.com/cue:1
    spec: {generate: {command: [cue, export, --out, yaml]}}
ingress: {enabled: true, host: argosy.example.com, tlsSecret: argosy-ingress}
networkPolicy:
  enabled: true
  egress: [{ports: [{port: 443}]}]
  metricsFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
monitoring:
  serviceMonitor: {enabled: true, scrapeTimeout: 10s}
  rules: {enabled: true}
  dashboard: {enabled: true}
dex:
  enabled: true
  volumes: [{name: groups, secret: {secretName: google-groups}}]
  volumeMounts: [{name: groups, mountPath: /groups}]
image: {tag: 20301231}
commonLabels: {team: platform}
proxy: {https: "http://proxy.example.com:3128", noProxy: .example.com}
extraAuthorities: "-----BEGIN CERTIFICATE-----"
envFrom: [{secretRef: {name: tokens}}]
renderer: {image: example.com/renderer:1}
extraContainers: [{name: agent, image: example.com/agent:1}]
topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]
service: {type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.0/24], externalTrafficPolicy: Local}
grpcIngress: {enabled: true, host: grpc.argosy.example.com}
httpRoute: {enabled: true, parentRefs: [{name: public}]}
extraObjects:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}-extra", namespace: "{{ .Release.Namespace }}"}}
