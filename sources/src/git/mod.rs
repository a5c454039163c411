//! Git repositories. The `git` program fetches into one bare mirror per repository, and objects are
//! read from there in process.

mod commit;
pub(crate) mod encode;
mod lfs;
mod listing;
mod mirror;
mod mirrors;
mod objects;
mod publish;
mod signature;
pub(crate) mod submodules;
mod transport;

pub use commit::CommitMetadata;
pub(crate) use commit::Revision;
pub use listing::Refs;
pub(crate) use mirror::{Mirror, create_bare};
pub(crate) use mirrors::Mirrors;
pub(crate) use objects::{CommitFiles, Listings, Objects};
pub use publish::{Files, Publication};
pub use signature::PublicKey;
