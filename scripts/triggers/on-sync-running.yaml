- description: A sync has started.
  when: sync_phase(app) == "Running"
  oncePerChange: if sync_phase(app) == "Running" { operation_id(app) }
  send: [app-sync-running]
