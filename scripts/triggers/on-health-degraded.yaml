- description: The Application has become Degraded.
  when: app.status.health.status == "Degraded"
  send: [app-health-degraded]
