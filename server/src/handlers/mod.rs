//! What each call does, once its route's access rule is met.

pub(crate) mod account;
pub(crate) mod application;
pub(crate) mod application_set;
pub(crate) mod certificate;
pub(crate) mod cluster;
mod edit;
pub(crate) mod events;
pub(crate) mod fleet;
pub(crate) mod gpg_keys;
pub(crate) mod hold;
pub(crate) mod links;
mod listing;
pub(crate) mod project;
pub(crate) mod repository;
pub(crate) mod resources;
pub(crate) mod rollout;
pub(crate) mod session;
pub(crate) mod settings;
mod watch;

/// What handlers remember between calls. All of it can be worked out again.
#[derive(Default)]
pub(crate) struct Caches {
    repository_states: repository::States,
}
