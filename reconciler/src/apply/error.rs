//! What the API server's refusals mean for a sync.

use argosy_cluster::ApiError;
use argosy_model::{error_chain, mask};
use serde_json::Value;

/// A failed write, with the values of the Secrets involved taken out of its text.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ApplyError {
    pub cause: Cause,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The object itself is at fault, and will be until it changes.
    Invalid,
    /// Rights, a missing namespace, a broken webhook: it may go through another time.
    Refused,
    /// The server did not answer, or asked for patience. That says nothing about the object.
    Unavailable,
}

impl ApplyError {
    pub fn new(error: &ApiError, secrets: &[&Value]) -> Self {
        let cause = match error.code() {
            Some(400 | 413 | 422) => Cause::Invalid,
            None | Some(429 | 502..=504) => Cause::Unavailable,
            Some(_) => Cause::Refused,
        };
        let message = if error.code().is_some() { error.message() } else { error_chain(error) };
        Self { cause, message: mask::text(&message, secrets) }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self { cause: Cause::Invalid, message: message.into() }
    }
}

/// Whether the refusal may be one of server-side apply alone. A webhook's is not.
pub(super) fn update_may_succeed(refusal: &ApiError) -> bool {
    let message = refusal.message();
    let by_webhook = message.contains("admission webhook") || message.contains("calling webhook");
    matches!(refusal.code(), Some(400 | 422 | 500)) && !by_webhook
}

/// What the manifest's author should hear about.
pub(super) fn flaws(warnings: &[String], refusal: Option<&ApiError>) -> Vec<String> {
    let unknown = warnings.iter().filter(|warning| warning.starts_with("unknown field"));
    let mut flaws: Vec<String> = unknown.map(|warning| format!("{warning} is dropped")).collect();
    if let Some(message) = refusal.map(ApiError::message)
        && message.contains("duplicate entries")
    {
        let place = message.split_once("): ").map_or(message.as_str(), |(_, place)| place);
        flaws.push(place.split_whitespace().collect::<Vec<_>>().join(" "));
    }
    flaws
}
