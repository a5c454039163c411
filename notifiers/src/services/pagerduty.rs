//! PagerDuty's REST API. The recipient is a service's id.

use argosy_scripts::tera::Escape;
use reqwest::Method;
use reqwest::header::{ACCEPT, AUTHORIZATION, FROM};
use serde_json::{Value, json};

use super::{Attempt, Failure, Kind, http};
use crate::fields::{Fields, without_blanks};
use crate::message::shorten;
use crate::repository::query_escape;

pub(super) const KIND: Kind = Kind {
    name: "pagerduty",
    required_settings: &["token"],
    other_settings: &["from", "serviceId", "apiURL"],
    fields: &["title", "body", "urgency", "priorityId", "incidentKey", "resolve"],
    rate: 2.0,
    escape: |_| Escape::NONE,
    send: |attempt| Box::pin(send(attempt)),
};

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let fields = attempt.fields();
    let key = fields.text_or("incidentKey", attempt.id);
    if fields.flag("resolve") {
        return resolve(attempt, &key).await;
    }

    let priority = fields.get("priorityId");
    let incident = without_blanks(json!({
        "type": "incident",
        "incident_key": key,
        "service": {"type": "service_reference", "id": attempt.to.recipient},
        "title": shorten(&fields.text_or("title", &attempt.content.message), 1_024),
        "body": {"type": "incident_body", "details": fields.text("body")},
        "urgency": fields.text("urgency").to_lowercase(),
        "priority": priority.is_set().then(|| json!({"type": "priority_reference", "id": priority.as_text()})),
    }));

    match call(attempt, Method::POST, "incidents", Some(json!({"incident": incident}))).await {
        Err(Failure::Permanent(reason)) if reason.contains("already exists") => Ok(()),
        outcome => outcome.map(drop),
    }
}

async fn resolve(attempt: &Attempt<'_>, key: &str) -> Result<(), Failure> {
    let query = format!(
        "incidents?statuses[]=triggered&statuses[]=acknowledged&incident_key={}",
        query_escape(key)
    );
    let open = call(attempt, Method::GET, &query, None).await?;

    let resolved = |incident: Fields| json!({"id": incident.text("id"), "type": "incident_reference", "status": "resolved"});
    let incidents: Vec<_> = Fields(&open["incidents"]).items().map(resolved).collect();
    if !incidents.is_empty() {
        call(attempt, Method::PUT, "incidents", Some(json!({"incidents": incidents}))).await?;
    }
    Ok(())
}

async fn call(
    attempt: &Attempt<'_>,
    method: Method,
    path: &str,
    body: Option<Value>,
) -> Result<Value, Failure> {
    let settings = attempt.settings();
    let url = http::join(&settings.text_or("apiURL", "https://api.pagerduty.com"), path);
    let mut request = attempt
        .request(method, &url)?
        .header(AUTHORIZATION, format!("Token token={}", settings.text("token").trim()))
        .header(ACCEPT, "application/vnd.pagerduty+json;version=2")
        .header(FROM, settings.text("from").trim());

    if let Some(body) = body {
        request = request.json(&body);
    }
    Ok(http::call(request).await?.json)
}
