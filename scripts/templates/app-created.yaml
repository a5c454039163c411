notice:
  tone: info
  headline: "{{ app.metadata.name }} was created"
  detail: |
    Project {{ app.spec.project }}, destination {{ app.spec.destination.name or app.spec.destination.server or "unknown" }}
