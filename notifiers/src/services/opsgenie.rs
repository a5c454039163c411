//! Opsgenie's Alert API. The recipient is a team.

use argosy_scripts::tera::Escape;
use reqwest::header::AUTHORIZATION;
use serde_json::{Value, json};

use super::{Attempt, Failure, Kind, http};
use crate::fields::{Fields, without_blanks};
use crate::message::shorten;
use crate::repository::path_escape;

pub(super) const KIND: Kind = Kind {
    name: "opsgenie",
    required_settings: &["apiKeys"],
    other_settings: &["apiUrl"],
    fields: &[
        "description",
        "priority",
        "alias",
        "note",
        "actions",
        "tags",
        "details",
        "entity",
        "visibleTo",
        "user",
        "resolve",
    ],
    rate: 5.0,
    escape: |_| Escape::NONE,
    send: |attempt| Box::pin(send(attempt)),
};

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let key = attempt.for_recipient("apiKeys")?;
    let api = attempt.settings().text_or("apiUrl", "api.opsgenie.com");
    let origin = if api.contains("://") { api } else { format!("https://{api}") };
    let (path, body) = if attempt.fields().flag("resolve") {
        let alias = path_escape(&attempt.fields().text("alias"));
        let note = json!({"source": "Argosy", "note": attempt.content.message});
        (format!("v2/alerts/{alias}/close?identifierType=alias"), note)
    } else {
        ("v2/alerts".to_owned(), alert(attempt))
    };

    let request = attempt.post(&http::join(&origin, &path), &body)?;
    http::call(request.header(AUTHORIZATION, format!("GenieKey {}", key.trim()))).await.map(drop)
}

fn alert(attempt: &Attempt) -> Value {
    let fields = attempt.fields();
    without_blanks(json!({
        "message": shorten(&attempt.content.message, 130),
        "description": shorten(&fields.text("description"), 15_000),
        // By default the message's id, so that a repeat opens no second alert.
        "alias": fields.text_or("alias", attempt.id),
        "responders": [{"type": "team", "id": attempt.to.recipient}],
        "visibleTo": fields.get("visibleTo").items().map(viewer).collect::<Vec<_>>(),
        "actions": fields.get("actions").texts(),
        "tags": fields.get("tags").texts(),
        "details": fields.get("details").text_map(),
        "priority": fields.text("priority"),
        "note": fields.text("note"),
        "entity": fields.text("entity"),
        "user": fields.text("user"),
        "source": "Argosy",
    }))
}

fn viewer(fields: Fields) -> Value {
    without_blanks(
        ["type", "id", "name", "username"].map(|key| (key, fields.text(key))).into_iter().collect(),
    )
}
