//! Every bound that a source can run into. `docs/limits.md` lists them.

use std::time::Duration;

use crate::SourceError;

pub const MB: usize = 1 << 20;

/// One file of a repository or archive.
pub const FILE_BYTES: usize = 100 * MB;
/// A file that is parsed in this process, and all plain manifests of one source together.
pub const MANIFEST_BYTES: usize = 10 * MB;
/// What a tool may print.
pub const OUTPUT_BYTES: usize = 32 * MB;
/// The manifests of all sources of one Application together, as JSON.
pub const APPLICATION_BYTES: usize = 64 * MB;
/// A chart, index or OCI layer as it is downloaded.
pub const DOWNLOAD_BYTES: usize = 200 * MB;
/// An unpacked archive, or the files handed to one tool.
pub const UNPACKED_BYTES: usize = 1024 * MB;
pub const TREE_ENTRIES: usize = 500_000;
pub const TREE_DEPTH: usize = 100;
pub const LINK_HOPS: usize = 40;
/// Submodules within submodules, and remote bases of remote bases.
pub const NESTED_REPOSITORIES: usize = 8;
pub const REMOTE_BASES: usize = 100;
pub const JSONNET_MEMORY_BYTES: usize = 2048 * MB;
/// How much of a program's error output is kept.
pub const MESSAGE_BYTES: usize = 4096;

pub const FETCH_TIME: Duration = Duration::from_mins(5);
/// How long a server may stay silent.
pub const STALL_TIME: Duration = Duration::from_secs(30);

pub fn too_large(what: &str, limit: usize) -> SourceError {
    let limit = if limit.is_multiple_of(MB) {
        format!("{} MB", limit / MB)
    } else {
        format!("{limit} bytes")
    };
    SourceError::Limit(format!("{what} is larger than the limit of {limit}"))
}
