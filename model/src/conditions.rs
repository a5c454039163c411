//! The types of an Application's conditions by which one engine tells another.

/// Says why an automated sync that is called for does not start, where nothing is wrong.
pub const SYNC_WAITING: &str = "SyncWaiting";
pub const DEPENDENCY_WAITING: &str = "DependencyWaiting";
pub const HELD: &str = "Held";
/// Something newer than the pin waits.
pub const PINNED: &str = "Pinned";
/// A pinned Application's cluster or repository cannot be read now.
pub const UNREACHABLE: &str = "Unreachable";
