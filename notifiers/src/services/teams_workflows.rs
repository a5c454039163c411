//! Microsoft Teams, through a Workflows webhook that takes an Adaptive Card.

use argosy_scripts::tera::{Escape, Markup};
use serde_json::{Value, json};

use super::{Attempt, Failure, Kind, http};
use crate::fields::{Fields, without_blanks};

pub(super) const KIND: Kind = Kind {
    name: "teams-workflows",
    required_settings: &["recipientUrls"],
    other_settings: &[],
    fields: &[
        "title",
        "text",
        "summary",
        "themeColor",
        "facts",
        "sections",
        "potentialAction",
        "adaptiveCard",
        "template",
    ],
    rate: 2.0,
    escape: |field| match field {
        "facts" | "sections" | "potentialAction" | "adaptiveCard" => Escape::json(Markup::Chat),
        _ => Escape::text(Markup::Chat),
    },
    send: |attempt| Box::pin(send(attempt)),
};

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let card = match attempt.json_field("adaptiveCard")? {
        Value::Null => card_from_fields(attempt)?,
        whole => whole,
    };
    let message = json!({
        "type": "message",
        "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}],
    });
    http::call(attempt.post(&attempt.for_recipient("recipientUrls")?, &message)?).await.map(drop)
}

fn card_from_fields(attempt: &Attempt) -> Result<Value, Failure> {
    let fields = attempt.fields();
    let title = json!({
        "type": "TextBlock", "text": fields.text("title"), "wrap": true,
        "size": "Large", "weight": "Bolder", "color": fields.text("themeColor"),
    });
    let text = fields.text_or("text", &attempt.content.message);
    let text = json!({"type": "TextBlock", "text": text, "wrap": true});
    let texts = [title, text].into_iter().filter(|block| block["text"] != "").map(without_blanks);

    let (facts, sections) = (attempt.json_field("facts")?, attempt.json_field("sections")?);
    let in_sections = Fields(&sections).items().map(|section| section.get("facts"));
    let fact_sets = [Fields(&facts)].into_iter().chain(in_sections).filter_map(fact_set);
    let actions = attempt.json_field("potentialAction")?;
    Ok(without_blanks(json!({
        "type": "AdaptiveCard",
        "version": "1.4",
        "body": texts.chain(fact_sets).collect::<Vec<_>>(),
        "actions": Fields(&actions).items().filter_map(link).collect::<Vec<_>>(),
    })))
}

fn fact_set(facts: Fields) -> Option<Value> {
    let fact = |fact: Fields| json!({"title": fact.text("name"), "value": fact.text("value")});
    let facts: Vec<_> = facts.items().map(fact).collect();
    (!facts.is_empty()).then(|| json!({"type": "FactSet", "facts": facts}))
}

fn link(action: Fields) -> Option<Value> {
    let url = action.get("targets").items().next()?.text("uri");
    let opens = action.text("@type") == "OpenUri" && !url.is_empty();
    opens.then(|| json!({"type": "Action.OpenUrl", "title": action.text("name"), "url": url}))
}
