//! PagerDuty's Events API v2.

use argosy_scripts::tera::Escape;
use serde_json::json;

use super::{Attempt, Failure, Kind, http};
use crate::fields::without_blanks;
use crate::message::shorten;

pub(super) const KIND: Kind = Kind {
    name: "pagerdutyv2",
    required_settings: &["serviceKeys"],
    other_settings: &["apiURL"],
    fields: &[
        "summary",
        "severity",
        "source",
        "component",
        "group",
        "class",
        "url",
        "dedupKey",
        "resolve",
    ],
    rate: 2.0,
    escape: |_| Escape::NONE,
    send: |attempt| Box::pin(send(attempt)),
};

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let fields = attempt.fields();
    let event = without_blanks(json!({
        "routing_key": attempt.for_recipient("serviceKeys")?.trim(),
        "event_action": if fields.flag("resolve") { "resolve" } else { "trigger" },
        // By default the message's id, so that a repeat opens no second incident.
        "dedup_key": fields.text_or("dedupKey", attempt.id),
        "client": "Argosy",
        "client_url": fields.text("url"),
        "payload": without_blanks(json!({
            "summary": shorten(&fields.text_or("summary", &attempt.content.message), 1_024),
            "severity": fields.text_or("severity", "error"),
            "source": fields.text_or("source", "argosy"),
            "component": fields.text("component"),
            "group": fields.text("group"),
            "class": fields.text("class"),
        })),
    }));

    let origin = attempt.settings().text_or("apiURL", "https://events.pagerduty.com");
    http::call(attempt.post(&http::join(&origin, "v2/enqueue"), &event)?).await.map(drop)
}
