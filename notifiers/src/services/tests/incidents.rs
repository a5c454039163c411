//! A recovery ends the incident that the catalog opened.

use super::*;
use crate::testing::{Life, app, settings, synced};

/// What the service is sent when an Application degrades and then recovers.
async fn degrade_and_recover(kind: &str, service: &str, answer: Value) -> Vec<Seen> {
    let subscriptions = "[{recipients: ['it:ops'], triggers: [on-health-degraded, on-recovered]}]";
    let mut life = Life::new(settings(
        &[(&format!("service.{kind}.it"), service), ("subscriptions", subscriptions)],
        &[],
    ));
    let bench = Bench::new(kind, service, move |_| ok(answer.clone())).await;

    for health in ["Degraded", "Healthy"] {
        for content in life.contents(app(synced("a", health))) {
            bench.attempt(&Destination::new("it", "ops"), &content).send().await.unwrap();
        }
    }
    bench.take()
}

/// <https://developer.pagerduty.com/docs/events-api-v2/trigger-events/>
#[tokio::test]
async fn a_pagerduty_event_is_resolved_by_its_key() {
    let seen =
        degrade_and_recover("pagerdutyv2", "{apiURL: URL/, serviceKeys: {ops: k}}", json!({}))
            .await;

    let events: Value =
        seen.iter().map(|it| json!([it.json()["event_action"], it.json()["dedup_key"]])).collect();
    assert_eq!(
        events,
        json!([["trigger", "argosy/argocd/shop/health"], ["resolve", "argosy/argocd/shop/health"]])
    );
}

/// <https://developer.pagerduty.com/api-reference/>, under Incidents.
#[tokio::test]
async fn a_pagerduty_incident_is_looked_up_and_resolved() {
    let seen = degrade_and_recover(
        "pagerduty",
        "{apiURL: URL/, token: t}",
        json!({"incidents": [{"id": "P1"}]}),
    )
    .await;

    assert_eq!(seen[0].json()["incident"]["service"]["id"], "ops");
    assert_eq!(seen[0].headers["authorization"], "Token token=t");
    assert!(seen[1].line.ends_with("incident_key=argosy%2Fargocd%2Fshop%2Fhealth"));
    assert_eq!(
        seen[2].json()["incidents"],
        json!([{"id": "P1", "type": "incident_reference", "status": "resolved"}])
    );
}

/// <https://docs.opsgenie.com/docs/alert-api#close-alert>
#[tokio::test]
async fn an_opsgenie_alert_is_closed_by_its_alias() {
    let seen =
        degrade_and_recover("opsgenie", "{apiUrl: URL/, apiKeys: {ops: k}}", json!({})).await;

    assert_eq!(seen[0].json()["alias"], "argosy/argocd/shop/health");
    assert_eq!(
        seen[1].line,
        "POST /v2/alerts/argosy%2Fargocd%2Fshop%2Fhealth/close?identifierType=alias"
    );
}
