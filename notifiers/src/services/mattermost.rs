//! Mattermost. The recipient is a channel's id.

use argosy_scripts::tera::{Escape, Markup};
use serde_json::json;

use super::{Attempt, Failure, Kind, http};
use crate::fields::without_blanks;
use crate::message::shorten;

pub(super) const KIND: Kind = Kind {
    name: "mattermost",
    required_settings: &["apiURL", "token"],
    other_settings: &[],
    fields: &["attachments"],
    rate: 5.0,
    escape: |field| Escape { markup: Markup::Chat, in_json: field == "attachments" },
    send: |attempt| Box::pin(send(attempt)),
};

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let settings = attempt.settings();
    let post = json!({
        "channel_id": attempt.to.recipient,
        "message": shorten(&attempt.content.message, 16_383),
        "props": without_blanks(json!({"attachments": attempt.json_field("attachments")?})),
    });

    let request = attempt.post(&http::join(&settings.text("apiURL"), "api/v4/posts"), &post)?;
    http::call(request.bearer_auth(settings.text("token").trim())).await.map(drop)
}
