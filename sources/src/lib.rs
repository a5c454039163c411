//! Turns the sources of Applications into manifests, and tells when a repository has moved.
//!
//! ```text
//!  source ──► fetch ──► Tree ──► scan ──► Inputs ──► key ──► memory ─► disk ─► tool ──► Manifests
//!             git/      tree/    render/  what it    of the   cache/           tools/
//!             registry/          reads    content                     (a child, or a sidecar)
//!             local.rs
//! ```
//!
//! A render is keyed by the ids of the files that it reads, not by their commit, so a commit to a
//! monorepo renders only what it touched. The tool is given those files and no others. Credentials
//! stay on the left of the picture: whatever needs them, Helm dependencies and Kustomize's remote
//! bases included, is fetched here and handed to the tool as files.

mod access;
mod address;
mod browse;
mod cache;
mod cloud;
mod error;
mod events;
mod fetch;
mod git;
mod github_app;
mod http;
mod lanes;
mod limits;
mod local;
mod manifests;
mod metrics;
mod options;
mod poll;
mod process;
mod registry;
mod render;
mod snapshot;
mod sources;
mod tools;
mod tree;

mod working_copy;

pub use error::SourceError;
pub use events::SourceEvent;
pub use fetch::Refresh;
pub use git::{CommitMetadata, Files, PublicKey, Publication, Refs};
pub use github_app::{GitHubApp, GitHubAppKey};

pub use local::LocalRepos;
pub use manifests::Manifests;
pub use options::SourcesOptions;
pub use render::{Capabilities, RenderRequest, Rendered, RenderedSource, SourceType};
pub use snapshot::Snapshot;
pub use sources::Sources;
pub use tools::{Sidecar, SidecarOptions, evaluate_jsonnet};
pub use working_copy::WorkingCopy;
