//! What the API server's refusals mean for a sync.

use argosy_cluster::ApiError;
use argosy_model::{ObjectKey, error_chain, mask};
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
            None if matches!(error, ApiError::InvalidRequest(_)) => Cause::Invalid,
            // How the server refuses to apply a field that its schema lacks, or a repeated key.
            Some(500) if error.message().contains("typed patch object") => Cause::Invalid,
            Some(409) if error.reason() == "Conflict" => Cause::Unavailable,
            None | Some(429 | 502..=504) => Cause::Unavailable,
            Some(_) => Cause::Refused,
        };

        let message = if error.code().is_some() { error.message() } else { error_chain(error) };
        Self { cause, message: mask::text(&message, secrets) }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self { cause: Cause::Invalid, message: message.into() }
    }

    /// Whether a change to `other` may lift the refusal: it may free a port or an address, or
    /// be what a webhook misses or finds in the way.
    pub fn may_depend_on(&self, other: &ObjectKey) -> bool {
        let mut words = self.message.split(|c: char| !c.is_alphanumeric() && !"-.".contains(c));
        if is_by_webhook(&self.message) {
            return words.any(|word| word.trim_end_matches('.') == other.name);
        }
        is_about_allocation(&self.message) && other.kind == "Service"
    }

    /// Whether the manifest might be accepted as a new object.
    pub fn may_be_about_the_old_object(&self) -> bool {
        self.cause == Cause::Invalid && !is_about_allocation(&self.message)
    }
}

/// Whether a Service holds the port or address that the object asks for.
pub(super) fn is_about_allocation(message: &str) -> bool {
    message.contains("already allocated")
}

fn is_by_webhook(message: &str) -> bool {
    message.contains("admission webhook") || message.contains("calling webhook")
}

/// What the manifest's author should hear about.
pub(super) fn flaws(warnings: &[String]) -> impl Iterator<Item = String> {
    let unknown = warnings.iter().filter(|warning| warning.starts_with("unknown field"));
    unknown.map(|warning| format!("{warning} is dropped"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_depends_only_on_objects_that_it_points_to() {
        let webhook =
            r#"admission webhook "hosts.example.com" denied the request: shop/old has it."#;
        for (message, kind, name, expected) in [
            (webhook, "Ingress", "old", true),
            (webhook, "Ingress", "older", false),
            (webhook, "Service", "hosts", false),
            ("provided port is already allocated", "Service", "any", true),
            ("provided port is already allocated", "ConfigMap", "port", false),
            (r#"Service "old" is invalid"#, "Service", "old", false),
        ] {
            let other = ObjectKey::new("", kind, "shop", name);
            assert_eq!(ApplyError::invalid(message).may_depend_on(&other), expected, "{other}");
        }
    }
}
