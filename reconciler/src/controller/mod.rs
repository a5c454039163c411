//! The shell around the pure parts: which Application to look at when, and one pass over it.

mod automate;
mod cascade;
mod commit;
mod deletion;
mod dependencies;
mod engine;
mod memory;
mod observe;
mod operate;
mod pass;
mod reconcile;
mod reject;
mod revisions;
mod schedule;
mod target;
mod triggers;
mod warm_up;

pub use self::engine::{Engine, ReconcilerOptions};
pub use self::memory::Memos;
pub use self::observe::differences as disagreements;
pub use self::schedule::run;
pub use self::target::{Problem, Target};
