- description: The cluster has moved away from Git, while Git and the Application stayed the same.
  when: |
    let compared = app.status.sync;
    let state = app.status.operationState;
    let differs = compared.status == "OutOfSync";

    let before = previous?.status?.sync;
    let was_synced = before?.status == "Synced"
        && revisions_in(before) == revisions_in(compared)
        && before.comparedTo == compared.comparedTo
        && previous.spec == app.spec;
    // Self-heal can be over before OutOfSync is ever written.
    let is_healing = state?.operation?.initiatedBy?.automated == true
        && state.startedAt != previous?.status?.operationState?.startedAt
        && revisions_in(state.operation.sync) == revisions_in(compared);

    let still_differs = differs
        && sync_phase(app) == "Succeeded"
        && synced_revisions(app) == revisions_in(compared)
        && (state.syncResult.sources ?? state.syncResult.source) == (app.spec.sources ?? app.spec.source);

    app.metadata.deletionTimestamp == () && (was_synced && (differs || is_healing) || still_differs)
  send: [app-drifted]
