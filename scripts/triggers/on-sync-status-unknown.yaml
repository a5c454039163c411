- description: The Application cannot be compared with its sources.
  when: app.status.sync.status == "Unknown"
  send: [app-sync-status-unknown]
