//! The places that messages go to. Each kind is one small file, with one `Kind` in it.

mod alertmanager;
mod awssqs;
mod email;
mod github;
mod googlechat;
mod grafana;
mod http;
mod mattermost;
mod nats;
mod newrelic;
mod opsgenie;
mod pagerduty;
mod pagerduty_v2;
mod pushover;
mod rocketchat;
mod slack;
mod teams;
mod teams_workflows;
mod telegram;
#[cfg(test)]
mod tests;
mod webex;
mod webhook;

use std::time::Duration;

use argosy_model::backoff::Backoff;
use argosy_scripts::tera::Escape;
use chrono::{DateTime, Utc};
use futures::future::BoxFuture;
pub(crate) use http::Transport;
use serde_json::Value;

use crate::fields::Fields;
use crate::message::{Content, Destination};
use crate::outbox::Notes;
use crate::pace::RETRY;

pub(crate) const KINDS: [&Kind; 20] = [
    &alertmanager::KIND,
    &awssqs::KIND,
    &email::KIND,
    &github::KIND,
    &googlechat::KIND,
    &grafana::KIND,
    &mattermost::KIND,
    &nats::KIND,
    &newrelic::KIND,
    &opsgenie::KIND,
    &pagerduty::KIND,
    &pagerduty_v2::KIND,
    &pushover::KIND,
    &rocketchat::KIND,
    &slack::KIND,
    &teams::KIND,
    &teams_workflows::KIND,
    &telegram::KIND,
    &webex::KIND,
    &webhook::KIND,
];

/// How long a receiver may take over one request, unless its service says otherwise.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct Kind {
    /// As in `service.<name>`, and the name of its section in a template.
    pub name: &'static str,
    pub required_settings: &'static [&'static str],
    pub other_settings: &'static [&'static str],
    /// The keys of its section in a template.
    pub fields: &'static [&'static str],
    /// Messages a second to one destination.
    pub rate: f64,
    /// How Tera prints data in `message` or in a key of the section.
    pub escape: fn(field: &str) -> Escape,
    send: for<'a> fn(&'a Attempt<'a>) -> BoxFuture<'a, Result<(), Failure>>,
}

impl Kind {
    pub fn named(name: &str) -> Option<&'static Self> {
        KINDS.into_iter().find(|kind| kind.name == name)
    }
}

/// A `service.*` key, with its secrets filled in.
pub(crate) struct Service {
    pub kind: &'static Kind,
    pub settings: Value,
    /// The time between two messages to one destination.
    pub interval: Duration,
    pub backoff: Backoff,
    /// `None` tries a message until it expires.
    pub max_retries: Option<u32>,
    pub timeout: Duration,
    /// It names a key that the Secret lacks, so a refusal may end once the Secret is complete.
    pub lacks_secret: bool,
    /// It is from Argo CD's ConfigMap, and so gets no request that Argo CD would not make.
    pub legacy: bool,
}

impl Service {
    /// Takes a template's `message`, as it is.
    pub fn plain() -> Self {
        let (settings, interval, backoff) = (Value::Null, Duration::ZERO, RETRY);
        Self {
            kind: &grafana::KIND,
            settings,
            interval,
            backoff,
            max_retries: None,
            timeout: TIMEOUT,
            lacks_secret: false,
            legacy: false,
        }
    }
}

/// One try at sending one message.
pub(crate) struct Attempt<'a> {
    pub id: &'a str,
    pub created: DateTime<Utc>,
    pub to: &'a Destination,
    pub content: &'a Content,
    pub service: &'a Service,
    pub transport: &'a Transport,
    pub notes: &'a Notes,
}

impl<'a> Attempt<'a> {
    pub async fn send(&self) -> Result<(), Failure> {
        match (self.service.kind.send)(self).await {
            Err(Failure::Permanent(reason)) if self.service.lacks_secret => {
                Err(Failure::retry(reason))
            }
            outcome => outcome,
        }
    }

    fn settings(&self) -> Fields<'a> {
        Fields(&self.service.settings)
    }

    fn fields(&self) -> Fields<'a> {
        Fields(&self.content.fields)
    }

    /// The recipient's entry in a setting that maps recipients to URLs or keys.
    fn for_recipient(&self, setting: &str) -> Result<String, Failure> {
        let recipient = &self.to.recipient;
        let entry = self.settings().get(setting).0.get(recipient);
        let missing = || Failure::retry(format!("{setting} has no entry for {recipient:?}"));
        entry.map(|value| Fields(value).as_text()).ok_or_else(missing)
    }

    /// A field that holds a JSON document, as text or as YAML. Null when it is empty.
    fn json_field(&self, name: &str) -> Result<Value, Failure> {
        parse_json(name, self.fields().get(name))
    }
}

fn parse_json(name: &str, field: Fields) -> Result<Value, Failure> {
    match field.0 {
        Value::String(text) if text.trim().is_empty() => Ok(Value::Null),
        Value::String(text) => serde_json::from_str(text).map_err(|error| {
            Failure::Permanent(format!("the template's {name} is not JSON: {error}"))
        }),
        structured => Ok(structured.clone()),
    }
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{reason}")]
    Temporary { reason: String, retry_after: Option<Duration> },
    /// The message's own content is refused, so another try would end the same way.
    #[error("{0}")]
    Permanent(String),
}

impl Failure {
    pub fn retry(reason: impl Into<String>) -> Self {
        Self::Temporary { reason: reason.into(), retry_after: None }
    }
}
