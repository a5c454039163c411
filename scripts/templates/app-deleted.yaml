notice:
  tone: warning
  headline: "{{ app.metadata.name }} was deleted"
  detail: |
    Project {{ app.spec.project }}
