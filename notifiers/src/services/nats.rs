//! NATS. The recipient is a subject.

use argosy_model::error_chain;
use argosy_scripts::tera::Escape;
use async_nats::{ConnectOptions, HeaderMap, HeaderName, HeaderValue};

use super::{Attempt, Failure, Kind};

pub(super) const KIND: Kind = Kind {
    name: "nats",
    required_settings: &["url"],
    other_settings: &["headers", "nkey", "username", "password"],
    fields: &[],
    rate: 100.0,
    escape: |_| Escape::NONE,
    send: |attempt| Box::pin(send(attempt)),
};

async fn send(attempt: &Attempt<'_>) -> Result<(), Failure> {
    let settings = attempt.settings();
    let mut options =
        ConnectOptions::new().name("argosy").connection_timeout(attempt.service.timeout);
    if settings.get("nkey").is_set() {
        options = options.nkey(settings.text("nkey").trim().to_owned());
    }
    if settings.get("username").is_set() {
        options = options.user_and_password(settings.text("username"), settings.text("password"));
    }

    let mut headers = HeaderMap::new();
    // A JetStream stream drops a repeat by this.
    headers.insert("Nats-Msg-Id", attempt.id);
    for (name, value) in settings.get("headers").entries() {
        let name: HeaderName = name.parse().map_err(|error| failed(&error))?;
        headers
            .insert(name, value.as_text().parse::<HeaderValue>().map_err(|error| failed(&error))?);
    }

    let (subject, body) = (attempt.to.recipient.clone(), attempt.content.message.clone());
    if subject.is_empty() || subject.contains(|c: char| c.is_whitespace() || c.is_control()) {
        return Err(Failure::Permanent(format!("{subject:?} is not a NATS subject")));
    }

    let urls = settings.text("url");
    let client = options
        .connect(urls.split(',').map(str::trim).collect::<Vec<_>>())
        .await
        .map_err(|error| failed(&error))?;
    client
        .publish_with_headers(subject, headers, body.into())
        .await
        .map_err(|error| failed(&error))?;
    client.flush().await.map_err(|error| failed(&error))
}

fn failed(error: &(dyn std::error::Error + 'static)) -> Failure {
    Failure::retry(error_chain(error))
}
