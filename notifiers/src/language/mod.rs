//! What scripts and templates see and may call, in each language.

mod facts;
mod go;
mod helpers;
mod missing;
mod scope;

pub(crate) use facts::{Commit, Facts, Lookup, Revisions, repository_of};
pub(crate) use go::go_layout;
pub(crate) use helpers::{sandbox, strict_sandbox, tera};
pub(crate) use scope::{Scope, Uses, tags};

/// The ConfigMap decides it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Rhai and Tera.
    Argosy,
    /// `expr` and Go templates.
    ArgoCd,
}

impl Dialect {
    pub fn config_map(self) -> &'static str {
        match self {
            Self::Argosy => "argosy-notifications-cm",
            Self::ArgoCd => "argocd-notifications-cm",
        }
    }
}
