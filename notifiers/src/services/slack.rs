//! Slack's Web API.

use argosy_scripts::tera::{Escape, Markup};
use serde_json::{Value, json};

use super::{Attempt, Failure, Kind, http};
use crate::fields::without_blanks;
use crate::message::shorten;

pub(super) const KIND: Kind = Kind {
    name: "slack",
    required_settings: &["token"],
    other_settings: &["apiURL", "username", "icon", "disableUnfurl", "channels", "signingSecret"],
    fields: &[
        "username",
        "icon",
        "attachments",
        "blocks",
        "groupingKey",
        "notifyBroadcast",
        "deliveryPolicy",
    ],
    rate: 1.0,
    escape: |field| match field {
        "attachments" | "blocks" => Escape::json(Markup::Slack),
        "message" => Escape::text(Markup::Slack),
        _ => Escape::NONE,
    },
    send: |attempt| Box::pin(send(attempt)),
};

const MAX_TEXT: usize = 40_000;
const MAX_SECTION: usize = 3_000;
const MAX_UPDATED_TEXT: usize = 4_000;
/// The errors that are about the message itself. Any other may pass.
const FINAL_ERRORS: [&str; 9] = [
    "attachment_payload_limit_exceeded",
    "invalid_arguments",
    "invalid_attachments",
    "invalid_blocks",
    "invalid_blocks_format",
    "msg_blocks_too_long",
    "msg_too_long",
    "no_text",
    "too_many_attachments",
];
/// The first message of a grouping key is gone, or no longer ours.
const LOST_THREAD: [&str; 6] = [
    "cannot_reply_to_message",
    "cant_update_message",
    "channel_not_found",
    "edit_window_closed",
    "message_not_found",
    "thread_not_found",
];

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let message = message(attempt)?;
    let grouping_key = attempt.fields().text("groupingKey");
    let scope = [attempt.to.service.as_str(), &attempt.to.recipient, &grouping_key];

    if let Some(thread) = attempt.notes.thread(scope) {
        match follow_up(attempt, &message, &thread.channel, &thread.ts).await {
            Err(failure)
                if LOST_THREAD.iter().any(|error| failure.to_string().ends_with(error)) => {}
            outcome => {
                return outcome
                    .map(|()| attempt.notes.keep_thread(scope, thread.channel, thread.ts));
            }
        }
    }

    let reply = call(attempt, "chat.postMessage", &message).await?;
    let [channel, ts] =
        ["channel", "ts"].map(|key| reply[key].as_str().unwrap_or_default().to_owned());
    if !grouping_key.is_empty() && !ts.is_empty() {
        attempt.notes.keep_thread(scope, channel, ts);
    }
    Ok(())
}

/// The update comes first: when the reply fails and is tried again, repeating an update shows nothing.
async fn follow_up(
    attempt: &Attempt<'_>,
    message: &Value,
    channel: &str,
    ts: &str,
) -> Result<(), Failure> {
    let policy = attempt.fields().text("deliveryPolicy");
    let mut updated = Ok(());
    if policy == "Update" || policy == "PostAndUpdate" {
        updated = call(attempt, "chat.update", &update(message, channel, ts)).await.map(drop);
    }

    if policy != "Update" && !matches!(updated, Err(Failure::Temporary { .. })) {
        let mut reply = message.clone();
        reply["thread_ts"] = ts.into();
        if attempt.fields().flag("notifyBroadcast") {
            reply["reply_broadcast"] = true.into();
        }
        call(attempt, "chat.postMessage", &reply).await?;
    }
    updated
}

/// Slack keeps the attachments and blocks that an update does not mention.
fn update(message: &Value, channel: &str, ts: &str) -> Value {
    let mut update = message.clone();
    (update["channel"], update["ts"]) = (channel.into(), ts.into());

    if let Some(Value::String(text)) = update.get_mut("text") {
        *text = shorten(text, MAX_UPDATED_TEXT);
    }
    for list in ["attachments", "blocks"].into_iter().filter(|list| message[list].is_null()) {
        update[list] = json!([]);
    }
    update
}

fn message(attempt: &Attempt) -> Result<Value, Failure> {
    let (settings, fields) = (attempt.settings(), attempt.fields());
    let icon = fields.text_or("icon", &settings.text("icon"));
    let unfurl = settings.flag("disableUnfurl").then_some(false);
    let mut blocks = attempt.json_field("blocks")?;
    shorten_sections(&mut blocks);

    Ok(without_blanks(json!({
        "channel": attempt.to.recipient,
        "text": shorten(&attempt.content.message, MAX_TEXT),
        "attachments": attempt.json_field("attachments")?,
        "blocks": blocks,
        "username": fields.text_or("username", &settings.text("username")),
        "icon_emoji": icon.starts_with(':').then_some(&icon),
        "icon_url": icon.starts_with("http").then_some(&icon),
        "unfurl_links": unfurl,
        "unfurl_media": unfurl,
    })))
}

/// Slack refuses the whole message for one long section.
fn shorten_sections(blocks: &mut Value) {
    let blocks = blocks.as_array_mut().into_iter().flatten();
    for section in blocks.filter(|block| block["type"] == "section") {
        if let Some(Value::String(text)) = section.pointer_mut("/text/text") {
            *text = shorten(text, MAX_SECTION);
        }
    }
}

async fn call(attempt: &Attempt<'_>, method: &str, body: &Value) -> Result<Value, Failure> {
    let settings = attempt.settings();
    let url = http::join(&settings.text_or("apiURL", "https://slack.com/api/"), method);
    let request = attempt.post(&url, body)?.bearer_auth(settings.text("token").trim());
    let reply = http::call(request).await?;

    match (reply.json["ok"].as_bool(), reply.json["error"].as_str().unwrap_or_default()) {
        (Some(true), _) => Ok(reply.json),
        (None, _) => Err(Failure::retry("the answer is not Slack's")),
        (_, error) if FINAL_ERRORS.contains(&error) => {
            Err(Failure::Permanent(format!("Slack answered {error}")))
        }
        (_, error) => Err(Failure::Temporary {
            reason: format!("Slack answered {error}"),
            retry_after: http::retry_after(&reply.headers),
        }),
    }
}
