//! Whether an Application syncs, and to what.
//!
//! ```text
//! spec, or its pin
//!        ▼
//! RequestedSources ──render──▶ ResolvedSources ──▶ ContentId ──┐
//!                              comparison ──▶ Differences ─────┤
//!                              SyncRecord ──▶ last Attempt ────┼──▶ decide ──▶ Decision
//!                        project, hold ──▶ Restriction ────────┘
//! ```

mod decision;
mod dependency;
mod pin;
mod recent;
mod record;
mod revision;
mod sources;
#[cfg(test)]
mod tests;

pub use self::decision::{
    Decision, Differences, HEAL_BACKOFF, Restriction, Situation, WaitReason, decide,
};
pub use self::dependency::{Dependency, DependencyError};
pub use self::pin::ActivePin;
pub use self::recent::EndedOperation;
pub use self::record::{Attempt, SyncRecord};
pub use self::revision::{CommitSha, ContentId, Revision};
pub use self::sources::{RequestedSources, ResolvedSources};
