//! The plain message that goes out when a template fails, so that the alert still arrives.

use argosy_scripts::tera::Escape;
use serde_json::{Value, json};

use crate::message::{Content, Destination};
use crate::settings::Settings;

/// `None` where there is nobody to read it: a commit status, a deployment marker, or a hook from
/// Argo CD's settings, which would start its job on any request.
pub(super) fn apology(
    settings: &Settings,
    to: &Destination,
    trigger: &str,
    subject: &str,
    reason: &str,
) -> Option<Content> {
    let service = settings.services.get(&to.service)?;
    let headline = format!("{trigger} fired for {subject}");
    let text = settings.without_secrets(format!("{headline}, but its template failed: {reason}"));

    let fields = match service.kind.name {
        "github" | "newrelic" => return None,
        "webhook" if service.legacy => return None,
        "webhook" => {
            let event = json!({"event": trigger, "name": subject, "text": text});
            json!({"method": "POST", "body": event.to_string()})
        }
        "email" => json!({"subject": headline}),
        "alertmanager" => {
            json!({"labels": {"alertname": trigger, "name": subject}, "annotations": {"summary": text}})
        }
        _ => Value::Null,
    };

    let escape = Escape::text((service.kind.escape)("message").markup);
    Some(Content { message: escape.apply(&text).into_owned(), fields })
}
