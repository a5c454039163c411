- description: A sync has succeeded, whatever the health.
  when: sync_phase(app) == "Succeeded"
  oncePerChange: if sync_phase(app) == "Succeeded" { operation_id(app) }
  send: [app-sync-succeeded]
