//! Gated releases: a change reaches a set's members step by step, and goes back if it fails.
//!
//! ```text
//!  argosy.dev/rollout ──▶ plan ──────────────┐
//!  Git, members' specs ─▶ releases ──────────┤               ┌─▶ SetRollout: steps and events
//!  members' statuses ───▶ standing ──────────┼──▶ machine ───┤
//!  checks, requests and the time ────────────┘               └─▶ PinSets: read by the reconciler
//! ```
//!
//! `machine` is pure. `controller` gathers its inputs and stores its outputs. This engine only moves
//! pins: it never syncs, and the reconciler knows nothing of steps.

mod checks;
mod controller;
mod machine;
mod plan;
mod standing;

pub use self::controller::Releases;
pub use self::plan::{Plan, PlanError};
