//! What the outbox stores.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::message::{Content, Destination, SubjectId, SubjectKind};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub id: String,
    /// Given by the outbox; orders a destination's queue.
    pub sequence: u64,
    pub created: DateTime<Utc>,
    pub trigger: String,
    pub to: Destination,
    /// For a digest or a report, the first of its subjects.
    pub subject: SubjectId,
    /// The key that stands for this entry in its subject's record, until the condition ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    pub body: Body,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Body {
    Message(Content),
    /// A message that replaces its group's parts up to a sequence number.
    Digest {
        content: Content,
        group: String,
        through: u64,
    },
    Part(Part),
}

/// One subject's share of a digest whose window is still open.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Part {
    pub group: String,
    /// The value of the digest's `by`.
    pub by: Value,
    pub closes: DateTime<Utc>,
    pub send: Vec<String>,
    pub kind: SubjectKind,
    /// The subject as it was when the trigger fired.
    pub object: Box<RawValue>,
}

impl Entry {
    pub fn content(&self) -> Option<&Content> {
        match &self.body {
            Body::Message(content) | Body::Digest { content, .. } => Some(content),
            Body::Part(_) => None,
        }
    }

    pub fn part(&self) -> Option<&Part> {
        match &self.body {
            Body::Part(part) => Some(part),
            _ => None,
        }
    }
}
