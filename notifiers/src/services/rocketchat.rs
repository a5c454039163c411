//! Rocket.Chat. The recipient is `#channel`, `@user` or a room's id.

use argosy_scripts::tera::{Escape, Markup};
use serde_json::json;

use super::{Attempt, Failure, Kind, http};
use crate::fields::{Fields, without_blanks};

pub(super) const KIND: Kind = Kind {
    name: "rocketchat",
    required_settings: &["serverUrl", "email", "password"],
    other_settings: &["alias", "icon", "avatar"],
    fields: &["attachments"],
    rate: 1.0,
    escape: |field| Escape { markup: Markup::Chat, in_json: field == "attachments" },
    send: |attempt| Box::pin(send(attempt)),
};

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let (settings, recipient) = (attempt.settings(), &attempt.to.recipient);
    let url = |method: &str| http::join(&settings.text("serverUrl"), &format!("api/v1/{method}"));

    let login =
        json!({"user": settings.text("email").trim(), "password": settings.text("password")});
    let login = http::call(attempt.post(&url("login"), &login)?).await;
    let session = login.map_err(|failure| Failure::retry(format!("login: {failure}")))?.json;
    let session = Fields(&session["data"]);

    let place = if recipient.starts_with(['#', '@']) { "channel" } else { "roomId" };
    let message = without_blanks(json!({
        place: recipient,
        "text": attempt.content.message,
        "alias": settings.text("alias"),
        "emoji": settings.text("icon"),
        "avatar": settings.text("avatar"),
        "attachments": attempt.json_field("attachments")?,
    }));
    let request = attempt.post(&url("chat.postMessage"), &message)?;
    let request = request
        .header("X-Auth-Token", session.text("authToken"))
        .header("X-User-Id", session.text("userId"));

    match http::call(request).await {
        Err(Failure::Permanent(reason))
            if reason.contains("invalid-channel") || reason.contains("not-allowed") =>
        {
            Err(Failure::retry(reason))
        }
        outcome => outcome.map(drop),
    }
}
