//! Deployment markers in New Relic. The recipient is an application's id.

use argosy_scripts::tera::Escape;
use serde_json::json;

use super::{Attempt, Failure, Kind, http};
use crate::fields::without_blanks;
use crate::repository::path_escape;

pub(super) const KIND: Kind = Kind {
    name: "newrelic",
    required_settings: &["apiKey"],
    other_settings: &["apiURL"],
    fields: &["revision", "changelog", "description", "user"],
    rate: 5.0,
    escape: |_| Escape::NONE,
    send: |attempt| Box::pin(send(attempt)),
};

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let (settings, fields) = (attempt.settings(), attempt.fields());
    let deployment = without_blanks(json!({
        "revision": fields.text("revision"),
        "changelog": fields.text("changelog"),
        "description": fields.text_or("description", &attempt.content.message),
        "user": fields.text("user"),
    }));

    let path = format!("v2/applications/{}/deployments.json", path_escape(&attempt.to.recipient));
    let url = http::join(&settings.text_or("apiURL", "https://api.newrelic.com"), &path);
    let request = attempt.post(&url, &json!({"deployment": deployment}))?;
    http::call(request.header("X-Api-Key", settings.text("apiKey").trim())).await.map(drop)
}
