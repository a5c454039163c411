//! Prometheus Alertmanager.

use std::time::Duration;

use argosy_scripts::tera::Escape;
use futures::future::join_all;
use serde_json::{Value, json};

use super::webhook::with_basic_auth;
use super::{Attempt, Failure, Kind, http};
use crate::fields::without_blanks;
use crate::repository::browsable_url;

pub(super) const KIND: Kind = Kind {
    name: "alertmanager",
    required_settings: &["targets"],
    other_settings: &["scheme", "apiPath", "basicAuth", "bearerToken"],
    fields: &["labels", "annotations", "generatorURL"],
    rate: 50.0,
    escape: |_| Escape::NONE,
    send: |attempt| Box::pin(send(attempt)),
};

/// Every target is waited for, so one that is down must not take long.
const TARGET_TIMEOUT: Duration = Duration::from_secs(3);

/// The targets are one cluster, so it is enough that one of them takes the alert.
async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let fields = attempt.fields();
    let labels = fields.get("labels").text_map();
    if labels.is_empty() {
        return Err(Failure::Permanent("the template has no alertmanager.labels".into()));
    }

    let alerts = json!([without_blanks(json!({
        "labels": labels,
        "annotations": fields.get("annotations").text_map(),
        "generatorURL": absolute_url(&fields.text("generatorURL")),
    }))]);
    let targets = attempt.settings().get("targets").texts();
    let outcomes = join_all(targets.iter().map(|target| post(attempt, target, &alerts))).await;
    let best = outcomes.into_iter().min_by_key(|outcome| match outcome {
        Ok(()) => 0,
        Err(Failure::Temporary { .. }) => 1,
        Err(Failure::Permanent(_)) => 2,
    });
    best.unwrap_or_else(|| Err(Failure::retry("the service has no targets")))
}

/// Alertmanager refuses the whole alert for any other, such as a chart registry's `ghcr.io/org`.
fn absolute_url(text: &str) -> Option<String> {
    let spellings = [browsable_url(text.trim()), format!("https://{}", text.trim())];
    let valid = spellings.iter().find_map(|it| url::Url::parse(it).ok().filter(url::Url::has_host));
    valid.map(String::from)
}

async fn post(attempt: &Attempt<'_>, target: &str, alerts: &Value) -> Result<(), Failure> {
    let settings = attempt.settings();
    let origin = format!("{}://{target}", settings.text_or("scheme", "http"));
    let url = http::join(&origin, &settings.text_or("apiPath", "/api/v2/alerts"));
    let mut request = attempt.post(&url, alerts)?;
    if !settings.get("timeout").is_set() {
        request = request.timeout(TARGET_TIMEOUT);
    }

    if settings.get("bearerToken").is_set() && !settings.get("basicAuth").is_set() {
        request = request.bearer_auth(settings.text("bearerToken").trim());
    }
    http::call(with_basic_auth(request, settings)).await.map(drop)
}
