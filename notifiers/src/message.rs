//! What is sent, to whom, and about what.

use std::fmt;

use argosy_model::ObjectName;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

/// A service, and an address in it: a channel, a mailbox, or nothing for a webhook.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Destination {
    pub service: String,
    pub recipient: String,
}

impl Destination {
    pub fn new(service: &str, recipient: &str) -> Self {
        Self { service: service.to_owned(), recipient: recipient.to_owned() }
    }

    /// Reads `service` or `service:recipient`.
    pub fn parse(text: &str) -> Self {
        let (service, recipient) = text.split_once(':').unwrap_or((text, ""));
        Self::new(service, recipient)
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.recipient.as_str() {
            "" => f.write_str(&self.service),
            recipient => write!(f, "{}:{recipient}", self.service),
        }
    }
}

/// Templates rendered for one destination.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Content {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The template's section for the destination's service.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub fields: Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum SubjectKind {
    Application,
    ApplicationSet,
}

impl SubjectKind {
    /// What scripts and templates call one of these.
    pub(crate) fn variable(self) -> &'static str {
        match self {
            Self::Application => "app",
            Self::ApplicationSet => "appset",
        }
    }

    /// What a digest's or a report's template calls the list of them.
    pub(crate) fn list_variable(self) -> &'static str {
        match self {
            Self::Application => "apps",
            Self::ApplicationSet => "appsets",
        }
    }
}

/// The resource that a message is about. One that is created again is another subject.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SubjectId {
    pub kind: SubjectKind,
    pub namespace: String,
    pub name: String,
    pub uid: String,
}

impl SubjectId {
    pub fn object_name(&self) -> ObjectName {
        ObjectName::new(self.namespace.as_str(), self.name.as_str())
    }
}

/// An identifier that depends on these parts alone.
pub(crate) fn stable_id<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update(part.len().to_string());
        hash.update(":");
        hash.update(part);
    }
    hex::encode(&hash.finalize()[..16])
}

/// The text, ending in an ellipsis where it had more than `limit` characters.
pub(crate) fn shorten(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        None => text.to_owned(),
        Some(_) => text.chars().take(limit.saturating_sub(1)).chain(['…']).collect(),
    }
}
