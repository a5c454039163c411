// Functions that every trigger may call.

// The phase of the running or last operation; nothing for a dry run, or before the first sync.
fn sync_phase(app) {
    let state = app?.status?.operationState;
    if state?.operation?.sync?.dryRun != true { state?.phase }
}

// The revisions in `status.sync`, a sync's request or its result, as one string.
fn revisions_in(holder) {
    if holder?.revisions != () { holder.revisions.join(",") } else { holder?.revision }
}

// What the last operation deployed.
fn synced_revisions(app) {
    revisions_in(app?.status?.operationState?.syncResult)
}

// Tells the last operation from any other.
fn operation_id(app) {
    let state = app.status.operationState;
    `${state.startedAt} ${revisions_in(state.operation?.sync)}`
}

// Whether an ApplicationSet's condition of that type is true.
fn has_condition(appset, type) {
    (appset?.status?.conditions ?? []).some(|one| one.type == type && one.status == "True")
}
