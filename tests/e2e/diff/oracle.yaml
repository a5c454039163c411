# Each document is a kind: its least manifest, and slots. A manifest has at most one choice of each
# slot, and a change by hand is any one choice.
base:
  apiVersion: apps/v1
  kind: StatefulSet
  spec:
    replicas: 0
    serviceName: db
    selector: {matchLabels: {app: db}}
    template:
      metadata: {labels: {app: db}}
      spec: {containers: [{name: main, image: "db:1"}]}
at: /spec/template/spec
slots:
  - [{containers: [{name: main, env: [{name: MODE, value: a}]}]}, {containers: [{name: main, env: [{name: MODE, value: b}]}]}]
  - [{containers: [{name: main, args: [a]}]}, {containers: [{name: main, args: [a, b]}]}]
  - [{containers: [{name: main, resources: {limits: {cpu: 1000m}}}]}, {containers: [{name: main, resources: {limits: {memory: 1Gi}}}]}]
  - [{containers: [{name: main, ports: [{name: sql, containerPort: 5432}]}]}]
  - [{volumes: [{name: files, configMap: {name: files}}]}]
  - [{nodeSelector: {disk: ssd}}, {nodeSelector: {zone: a}}]
  - [{tolerations: [{key: a, operator: Exists}]}, {tolerations: [{key: b, operator: Exists}]}]
---
base:
  apiVersion: batch/v1
  kind: CronJob
  spec:
    schedule: 0 0 1 1 *
    suspend: true
    jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "job:1"}]}}}}
at: /spec/jobTemplate/spec/template/spec
slots:
  - [{containers: [{name: main, env: [{name: DAY, value: a}]}]}, {containers: [{name: main, env: [{name: DAY, value: b}]}]}]
  - [{initContainers: [{name: wait, image: "wait:1"}]}, {initContainers: [{name: wait, image: "wait:2"}]}]
  - [{imagePullSecrets: [{name: registry}]}]
  - [{securityContext: {runAsUser: 1}}, {securityContext: {fsGroup: 2}}]
  - [{hostAliases: [{ip: 10.0.0.1, hostnames: [a]}]}, {hostAliases: [{ip: 10.0.0.1, hostnames: [b]}]}]
---
base:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}
at: /spec
slots:
  - [{ingressClassName: a}, {ingressClassName: b}]
  - [{rules: [{host: a.example.com}]}, {rules: [{host: b.example.com}, {host: c.example.com}]}]
  - [{tls: [{secretName: a}]}, {tls: [{secretName: b, hosts: [b.example.com]}]}]
---
base:
  apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  webhooks:
    - {name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://127.0.0.1:1"}}
at: ""
slots:
  - [{webhooks: [{name: a.example.com, timeoutSeconds: 3}]}, {webhooks: [{name: a.example.com, timeoutSeconds: 4}]}]
  - [{webhooks: [{name: a.example.com, namespaceSelector: {matchLabels: {team: a}}}]}]
  - [{webhooks: [{name: a.example.com, namespaceSelector: {matchExpressions: [{key: managed, operator: Exists}]}}]}]
  - [{webhooks: [{name: a.example.com, matchConditions: [{name: never, expression: "false"}]}]}]
---
base:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
at: ""
slots:
  - [{rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}, {rules: [{apiGroups: [apps], resources: ["*"], verbs: [list]}]}]
---
base:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
at: ""
slots:
  - [{subjects: [{kind: Group, name: dev}]}, {subjects: [{kind: Group, name: ops}, {kind: User, name: ci}]}]
---
base:
  apiVersion: v1
  kind: Secret
  stringData: {user: admin}
at: /stringData
slots:
  - [{password: a}, {password: b}]
  - [{token: a}, {token: b}]
---
base:
  apiVersion: oracle.example.com/v1
  kind: Pool
  spec: {size: 1}
at: /spec
slots:
  - [{members: [{name: a, weight: 1}]}, {members: [{name: a}, {name: b, weight: 2}]}, {members: []}]
  - [{limits: {cpu: "1"}}, {limits: {memory: 1Gi}}, {limits: {}}]
