- description: The Application is Healthy again after being Degraded.
  after: app.status.health.status == "Degraded"
  when: app.status.health.status == "Healthy"
  send: [app-recovered]
