//! Syncing, as a state machine whose whole state is `status.operationState`.
//!
//! ```text
//! model::sync::decide ─► operation::begin ─► Run::advance ─► operation::conclude ─► retry or rest
//!                                             │  tasks::plan      what this sync has to do
//!                                             │  step::observe    what has become of it so far
//!                                             │  step::next       what may happen now
//!                                             └─ Executor         the writes
//! ```
//!
//! The tasks are planned afresh on every pass, from the resolved revision and the live objects, so
//! a restart loses nothing but time.

mod executor;
pub mod hooks;
mod namespace;
pub mod operation;
mod preflight;
mod run;
mod step;
mod task_results;
mod tasks;
#[cfg(test)]
mod tests;

pub use self::executor::{Executor, Interrupt};
pub use self::run::{Progress, Run};
pub use self::tasks::apply_rank;
