//! Whether an Application syncs, and to what.
//!
//! ```text
//! RequestedSources ──render──▶ ResolvedSources ──▶ ContentId ──┐
//!                              comparison ──▶ Differences ─────┤
//!                              SyncRecord ──▶ last Attempt ────┼──▶ decide ──▶ Decision
//!                              project ──▶ Restriction ────────┘
//! ```

mod decision;
mod recent;
mod record;
mod revision;
mod sources;
#[cfg(test)]
mod tests;

pub use self::decision::{
    Decision, Differences, HEAL_BACKOFF, Restriction, Situation, WaitReason, decide,
};
pub use self::recent::EndedOperation;
pub use self::record::{Attempt, SyncRecord};
pub use self::revision::{CommitSha, ContentId, Revision};
pub use self::sources::{RequestedSources, ResolvedSources};
