//! Argosy's resources, settings and YAML reader. Nothing here does I/O or reads the clock
//! (apart from [`Time::now`]), so every rule can be tested with plain values.
//!
//! ```text
//! ApplicationSet ──generates──▶ Application ──belongs to──▶ AppProject    api/, project/
//!                                 │       │
//!                              source   destination
//!                                 ▼       ▼
//! ConfigMaps, Secrets ──▶ Config: Repository, Cluster, settings           config/
//!
//! Application, comparison, time ──sync::decide──▶ rest, sync, heal or wait  sync/
//!
//! bytes ──yaml::read_documents──▶ serde_json::Value ──yaml::write──▶ text  yaml/
//! ```
//!
//! Only Argosy's own kinds are typed. The manifests that it deploys stay JSON values.

#[macro_use]
mod api;
#[cfg(test)]
mod arbitrary;
pub mod backoff;
pub mod conditions;
mod config;
pub mod crds;
mod doubt;
pub mod duration;
pub mod glob;
pub mod mask;
pub mod names;
pub mod patch;
pub mod path;
mod project;
mod repo_url;
mod schedule;
mod selector;
pub mod sync;
pub mod version;
pub mod yaml;

pub use secrecy::{ExposeSecret, SecretString};

pub use self::{
    api::*,
    config::*,
    doubt::Unreadable,
    project::{ServiceAccountError, WindowError},
    repo_url::RepoKey,
    schedule::{Schedule, ScheduleError},
    selector::{LabelSelector, LabelSelectorRequirement, SelectorError},
};

/// An error and its causes on one line, as conditions and logs show them.
pub fn error_chain(error: &dyn std::error::Error) -> String {
    let mut line = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        let cause = cause.to_string();
        // Many libraries repeat the cause in their own message.
        if !line.ends_with(&cause) {
            line = format!("{line}: {cause}");
        }
    }

    line
}
