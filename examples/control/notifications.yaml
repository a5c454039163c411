# One alert for each commit that an Application has rolled out. Conditions are Rhai, templates Tera.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argosy-notifications-cm
  namespace: argocd
  labels:
    app.kubernetes.io/part-of: argocd
data:
  service.webhook.alerts: |
    url: https://alerts.example.com
  service.slack: |
    token: xoxb-example
    apiURL: https://alerts.example.com/slack/
  trigger.on-rolled-out: |
    - when: app.status.sync.status == "Synced" && app.status.health.status == "Healthy"
      oncePer: app.status.sync.revision
      send: [rolled-out]
  template.rolled-out: |
    webhook:
      alerts:
        method: POST
        body: "{{ app.metadata.name }} is healthy at {{ app.status.sync.revision }}"
