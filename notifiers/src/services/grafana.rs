//! Annotations on Grafana's graphs. The recipient lists their tags.

use argosy_scripts::tera::Escape;
use serde_json::json;

use super::{Attempt, Failure, Kind, http};

pub(super) const KIND: Kind = Kind {
    name: "grafana",
    required_settings: &["apiUrl", "apiKey"],
    other_settings: &[],
    fields: &[],
    rate: 20.0,
    escape: |_| Escape::NONE,
    send: |attempt| Box::pin(send(attempt)),
};

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let settings = attempt.settings();
    let tags: Vec<_> = attempt.to.recipient.split('|').filter(|tag| !tag.is_empty()).collect();
    let time = attempt.created.timestamp_millis();
    let annotation = json!({"time": time, "tags": tags, "text": attempt.content.message});
    let request =
        attempt.post(&http::join(&settings.text("apiUrl"), "annotations"), &annotation)?;
    http::call(request.bearer_auth(settings.text("apiKey").trim())).await.map(drop)
}
