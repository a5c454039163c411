//! Google Chat's incoming webhooks.

use argosy_model::yaml;
use argosy_scripts::tera::{Escape, Markup};
use serde_json::{Value, json};

use super::{Attempt, Failure, Kind, http};
use crate::fields::{Fields, without_blanks};
use crate::message::shorten;

pub(super) const KIND: Kind = Kind {
    name: "googlechat",
    required_settings: &["webhooks"],
    other_settings: &[],
    fields: &["cards", "cardsV2", "threadKey"],
    rate: 1.0,
    escape: |field| match field {
        "cards" | "cardsV2" => Escape::json(Markup::Chat),
        "message" => Escape::text(Markup::Chat),
        _ => Escape::NONE,
    },
    send: |attempt| Box::pin(send(attempt)),
};

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let mut request = attempt.post(&attempt.for_recipient("webhooks")?, &message(attempt)?)?;
    let thread = attempt.fields().text("threadKey");
    if !thread.is_empty() {
        let reply = ("messageReplyOption", "REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD");
        request = request.query(&[("threadKey", thread.as_str()), reply]);
    }

    match http::call(request).await?.json["error"]["message"].as_str() {
        Some(error) => Err(Failure::Permanent(format!("Google Chat answered: {error}"))),
        None => Ok(()),
    }
}

fn message(attempt: &Attempt) -> Result<Value, Failure> {
    let with_id = |(n, card)| json!({"cardId": format!("{}-{n}", attempt.id), "card": card});
    let current: Vec<_> = cards(attempt, "cardsV2")?.into_iter().enumerate().map(with_id).collect();
    let older = cards(attempt, "cards")?;
    if current.is_empty() && older.is_empty() {
        return Ok(json!({"text": shorten(&attempt.content.message, 4_096)}));
    }
    Ok(without_blanks(json!({"cardsV2": current, "cards": older})))
}

fn cards(attempt: &Attempt, field: &str) -> Result<Vec<Value>, Failure> {
    let cards = match attempt.fields().get(field).0 {
        Value::String(text) => yaml::read_value(text).map_err(|error| {
            Failure::Permanent(format!("the template's {field} is not YAML: {error}"))
        })?,
        structured => structured.clone(),
    };
    Ok(Fields(&cards).items().map(|card| card.0.clone()).collect())
}
