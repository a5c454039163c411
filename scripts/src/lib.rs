//! Argosy's sandboxed languages and built-in script library.
//!
//! ```text
//!   rhai ────────┬─► health    a status for each kind of resource   (health/*)
//!   lua ─────────┴─► actions   restart, scale, promote...           (actions/*)
//!   rhai ──────────► triggers, generators and filters
//!   gotemplate ────► ApplicationSets and Argo CD's notification templates
//!   jq ────────────► the fields that a comparison ignores
//!   tera ──────────► Argosy's notification templates
//! ```
//!
//! Text is compiled once and then run on JSON values. No language reaches files, the network or
//! the environment, and a run that exceeds its limits ends with an error.

pub mod actions;
pub mod budget;
pub mod catalog;
mod customizations;
mod error;
pub mod gotemplate;
pub mod health;
pub mod jq;
mod kinds;
mod library;
pub mod lua;
pub mod rhai;
pub mod tera;

pub use customizations::{Customizations, LoadError};
pub use error::ScriptError;

/// Budgets read the allocator's counters, so the tests need the one that the binary has.
#[cfg(test)]
#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;
