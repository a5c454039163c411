- description: Another revision has been synced and has become healthy. A rollback counts.
  when: |
    let status = app.status;
    // Health from before the sync ended is the health of what ran before.
    let is_fresh = status.reconciledAt == () || status.reconciledAt >= (status.operationState.finishedAt ?? "");
    sync_phase(app) == "Succeeded" && status.health.status == "Healthy" && is_fresh
  oncePerChange: if sync_phase(app) in ["Succeeded", "Failed", "Error"] { synced_revisions(app) }
  send: [app-deployed]
