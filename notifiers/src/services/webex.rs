//! Webex. The recipient is a person's mail address, or a room's id.

use argosy_scripts::tera::{Escape, Markup};
use serde_json::json;

use super::{Attempt, Failure, Kind, http};
use crate::message::shorten;

pub(super) const KIND: Kind = Kind {
    name: "webex",
    required_settings: &["token"],
    other_settings: &["apiURL"],
    fields: &[],
    rate: 2.0,
    escape: |_| Escape::text(Markup::Chat),
    send: |attempt| Box::pin(send(attempt)),
};

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let (settings, recipient) = (attempt.settings(), &attempt.to.recipient);
    let place = if recipient.contains('@') { "toPersonEmail" } else { "roomId" };
    let message = json!({place: recipient, "markdown": shorten(&attempt.content.message, 7_000)});

    let url = http::join(&settings.text_or("apiURL", "https://webexapis.com"), "v1/messages");
    http::call(attempt.post(&url, &message)?.bearer_auth(settings.text("token").trim()))
        .await
        .map(drop)
}
