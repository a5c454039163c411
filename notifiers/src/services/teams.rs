//! Microsoft Teams, through an Office 365 connector that takes a message card.

use argosy_scripts::tera::{Escape, Markup};
use serde_json::{Value, json};

use super::{Attempt, Failure, Kind, http};
use crate::fields::{Fields, without_blanks};

pub(super) const KIND: Kind = Kind {
    name: "teams",
    required_settings: &["recipientUrls"],
    other_settings: &[],
    fields: &[
        "template",
        "title",
        "summary",
        "text",
        "themeColor",
        "facts",
        "sections",
        "potentialAction",
    ],
    rate: 2.0,
    escape: |field| match field {
        "template" | "facts" | "sections" | "potentialAction" => Escape::json(Markup::Chat),
        _ => Escape::text(Markup::Chat),
    },
    send: |attempt| Box::pin(send(attempt)),
};

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let card = match attempt.json_field("template")? {
        Value::Null => card_from_fields(attempt)?,
        whole => whole,
    };
    let reply = http::call(attempt.post(&attempt.for_recipient("recipientUrls")?, &card)?).await?;

    // A connector reports even its throttling with 200, and in words.
    match reply.excerpt.as_str() {
        "1" | "" => Ok(()),
        words => Err(Failure::retry(format!("Teams answered {words}"))),
    }
}

fn card_from_fields(attempt: &Attempt) -> Result<Value, Failure> {
    let (fields, facts) = (attempt.fields(), attempt.json_field("facts")?);
    let mut sections: Vec<_> =
        Fields(&attempt.json_field("sections")?).items().map(|it| it.0.clone()).collect();
    sections.extend((!facts.is_null()).then(|| json!({"facts": facts})));

    Ok(without_blanks(json!({
        "@type": "MessageCard",
        "@context": "https://schema.org/extensions",
        "title": fields.text("title"),
        "summary": fields.text("summary"),
        "text": fields.text_or("text", &attempt.content.message),
        "themeColor": fields.text("themeColor"),
        "sections": sections,
        "potentialAction": attempt.json_field("potentialAction")?,
    })))
}
