use argosy_model::{Application, parse_value, yaml};
use serde_json::json;

use super::*;

#[test]
fn why_names_the_cause_and_what_would_mend_it() {
    let drifted = "sync: {status: OutOfSync, revision: a}, resources: [{kind: Service, name: web, status: OutOfSync}]";
    let synced = |phase| {
        format!(
            "{drifted}, operationState: {{phase: {phase}, message: denied, syncResult: {{revision: a}}}}"
        )
    };

    let crashing = "sync: {status: Synced}, health: {status: Degraded}, resources: [{kind: Job, name: j, health: {status: Degraded, message: out}}]";
    let compared = json!([{"kind": "Service", "name": "web", "differences": ["spec.type (last written by someone)"]}]);
    let live =
        json!([{"kind": "Deployment", "name": "web", "health": {"message": "0 of 1 ready"}}]);
    let evidence =
        Evidence { compared: parse_value(compared).unwrap(), live: parse_value(live).unwrap() };
    let hooked = |phase| {
        format!(
            "sync: {{status: Synced}}, health: {{status: Healthy}}, operationState: {{phase: {phase}, message: m, \
         syncResult: {{resources: [{{kind: Job, name: smoke, hookType: PostSync, hookPhase: {phase}}}]}}}}"
        )
    };
    let starting = "health: {status: Progressing}, resources: [{kind: Deployment, name: web, health: {status: Progressing}}]";
    for (policy, status, expected) in [
        (
            "{}",
            drifted.to_owned(),
            "Service web differs from the source in spec.type (last written by someone). It is synced only by hand",
        ),
        (
            "{automated: {}}",
            format!("{drifted}, conditions: [{{type: SyncWaiting, message: why}}]"),
            "Its automated sync waits: why.",
        ),
        ("{}", synced("Failed"), "The last sync failed: denied"),
        ("{}", hooked("Failed"), "The last sync failed: m (PostSync hook Job smoke)"),
        ("{}", hooked("Running"), "Syncing: m (PostSync hook Job smoke)"),
        ("{}", starting.to_owned(), "Deployment web is Progressing: 0 of 1 ready"),
        ("{}", crashing.to_owned(), "Job j is Degraded: out"),
        (
            "{}",
            "conditions: [{type: ComparisonError, message: gone}]".to_owned(),
            "ComparisonError: gone",
        ),
    ] {
        let app: Application =
            yaml::read(&format!("{{spec: {{syncPolicy: {policy}}}, status: {{{status}}}}}"))
                .unwrap();
        let said = reasons(&app, &evidence).join(" ");
        assert!(said.contains(expected), "{said}");
    }
}

#[test]
fn a_dry_run_does_not_clear_a_failed_sync() {
    use argosy_model::names::annotation::SYNC_RECORD;
    use argosy_model::sync::{Attempt, ContentId, SyncRecord};

    let status = "{sync: {status: Synced}, health: {status: Healthy}, operationState: {phase: Failed, message: denied}}";
    let mut app: Application = yaml::read(&format!("status: {status}")).unwrap();
    let content = ContentId::of("manifests");
    let attempt = app.status.operation_state.as_deref().map(|state| Attempt::of(state, content));
    let record = SyncRecord { compared: content, attempt, pin: None };

    app.metadata.annotations.insert(SYNC_RECORD.into(), json!(record).to_string());
    app.status.operation_state =
        yaml::read("{phase: Succeeded, operation: {sync: {dryRun: true}}}").unwrap();

    assert_eq!(State::of(&app), State::SyncFailed);
    assert_eq!(reasons(&app, &Evidence::default()), ["The last sync failed: denied"]);
}
