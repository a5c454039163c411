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
const PASSING_ERRORS: [&str; 6] = [
    "ratelimited",
    "rate_limited",
    "internal_error",
    "fatal_error",
    "service_unavailable",
    "request_timeout",
];

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let message = message(attempt)?;
    let grouping_key = attempt.fields().text("groupingKey");
    let scope = [attempt.to.service.as_str(), &attempt.to.recipient, &grouping_key];
    let (channel, ts) = if let Some(thread) = attempt.notes.thread(scope) {
        follow_up(attempt, &message, &thread.channel, &thread.ts).await?;
        (thread.channel, thread.ts)
    } else {
        let reply = call(attempt, "chat.postMessage", &message).await?;
        let text = |key: &str| reply[key].as_str().unwrap_or_default().to_owned();
        (text("channel"), text("ts"))
    };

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
        let mut update = message.clone();
        update["channel"] = channel.into();
        update["ts"] = ts.into();
        updated = call(attempt, "chat.update", &update).await.map(drop);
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
        (_, error) if PASSING_ERRORS.contains(&error) => Err(Failure::Temporary {
            reason: format!("Slack answered {error}"),
            retry_after: http::retry_after(&reply.headers),
        }),
        (_, error) => Err(Failure::Permanent(format!("Slack answered {error}"))),
    }
}
