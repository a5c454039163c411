- description: A sync has failed.
  when: sync_phase(app) in ["Failed", "Error"]
  oncePerChange: if sync_phase(app) in ["Failed", "Error"] { operation_id(app) }
  send: [app-sync-failed]
