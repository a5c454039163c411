//! Telegram's Bot API. The recipient is a channel's name, or `<chat id>[|<topic id>]`.

use argosy_scripts::tera::{Escape, Markup};
use serde_json::{Value, json};

use super::{Attempt, Failure, Kind, http};
use crate::fields::without_blanks;
use crate::message::shorten;

pub(super) const KIND: Kind = Kind {
    name: "telegram",
    required_settings: &["token"],
    other_settings: &["apiURL"],
    fields: &[],
    rate: 1.0,
    escape: |_| Escape::text(Markup::Telegram),
    send: |attempt| Box::pin(send(attempt)),
};

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    match post(attempt, "Markdown").await {
        // Better without its formatting than not at all.
        Err(Failure::Permanent(reason)) if reason.contains("can't parse entities") => {
            post(attempt, "").await
        }
        outcome => outcome,
    }
}

async fn post(attempt: &Attempt<'_>, parse_mode: &str) -> Result<(), Failure> {
    let (settings, recipient) = (attempt.settings(), attempt.to.recipient.as_str());
    let (chat, topic) = recipient.split_once('|').unwrap_or((recipient, ""));
    let by_name = |_| Value::from(format!("@{}", chat.trim_start_matches('@')));
    let message = without_blanks(json!({
        "chat_id": chat.parse::<i64>().map_or_else(by_name, Value::from),
        "message_thread_id": topic.parse::<i64>().ok(),
        "text": shorten(&attempt.content.message, 4_096),
        "parse_mode": parse_mode,
    }));

    let method = format!("bot{}/sendMessage", settings.text("token").trim());
    let url = http::join(&settings.text_or("apiURL", "https://api.telegram.org"), &method);
    http::call(attempt.post(&url, &message)?).await.map(drop)
}
