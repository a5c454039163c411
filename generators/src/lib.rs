//! The ApplicationSet engine.
//!
//! ```text
//!  clusters, Git, code hosts (scm/), plugins
//!        |  read again only when something announces a change, or an interval ends
//!        v
//!  generator/ --elements--> template/ --Applications--> decide/ --writes--> controller/
//!  \___________________________________/                   ^                    |
//!      Expander: also runs without a cluster               '--- what is live ---'
//! ```
//!
//! Nothing here stops at the first error. Each stage passes on what worked, with a [`Failure`] for
//! what did not; a pass with any failure still creates and updates, but deletes nothing.
//! `decide/` is pure: patches, the deletion guard, rollout steps and status are values.

mod controller;
mod decide;
mod element;
mod error;
mod expander;
mod generator;
mod options;
mod params;
mod scm;
mod template;
#[cfg(test)]
mod testing;

use std::time::Duration;

use argosy_model::backoff::Backoff;

pub use crate::{
    controller::Generators,
    decide::{HeldDeletions, Policy, UnknownPolicy, would_hold},
    error::{Failure, GenerateError, Stage},
    expander::{Expander, Generated},
    options::GeneratorsOptions,
};

const BACKOFF: Backoff = Backoff::doubling(Duration::from_secs(2), Duration::from_mins(3));

/// Runs scripts, templates and file reads off the async threads.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(output) => output,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}
