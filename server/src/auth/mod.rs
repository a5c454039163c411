//! Who is calling.
//!
//! ```text
//! password ─► login ──────► our token (HS256) ─┐
//! browser ──► sso::flow ──► ID token ──────────┼─► Sessions::identify ─► Caller
//! API and project role tokens (HS256) ─────────┘
//! ```
//!
//! Sessions keep nothing in the process, so any replica answers any call. Our tokens have Argo
//! CD's claims and key: those that it issued stay valid, and so do ours after a move back.

pub(crate) mod accounts;
pub(crate) mod bootstrap;
mod caller;
pub mod cookies;
pub(crate) mod password;
mod revoked;
mod sessions;
pub(crate) mod sso;
#[cfg(test)]
mod tests;
pub(crate) mod tokens;

pub use caller::{Caller, Capability, Origin};
pub use sessions::Sessions;
pub(crate) use sessions::header_token;
