notice:
  tone: info
  headline: "{{ app.metadata.name }} is being synced"
  detail: |
    Started by {{ app.status.operationState.operation?.initiatedBy?.username or "its sync policy" }} at {{ app.status.operationState.startedAt }}
