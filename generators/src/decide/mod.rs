//! What to write, from what was generated and what is live. No I/O.

pub(crate) mod guard;
mod ignore;
mod policy;
pub(crate) mod rollout;
pub(crate) mod status;
pub(crate) mod update;

use argosy_model::{Application, OwnerReference};

pub use self::{
    guard::{HeldDeletions, would_hold},
    policy::{Policy, UnknownPolicy},
};

/// Whether Kubernetes accepts it as the name of an object: a DNS subdomain.
pub(crate) fn is_object_name(name: &str) -> bool {
    let alphanumeric = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_label = |label: &str| {
        label.starts_with(alphanumeric)
            && label.ends_with(alphanumeric)
            && label.chars().all(|c| alphanumeric(c) || c == '-')
    };
    name.len() <= 253 && name.split('.').all(is_label)
}

/// The owner that manages an Application, of whatever kind.
pub(crate) fn controller_of(application: &Application) -> Option<&OwnerReference> {
    application.metadata.owner_references.iter().find(|owner| owner.controller == Some(true))
}

#[cfg(test)]
mod tests;
