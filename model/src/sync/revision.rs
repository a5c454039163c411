//! Names for one state of a source.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The full id of a Git commit, which unlike a branch or a tag never moves.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CommitSha(String);

impl CommitSha {
    /// `None` unless the text is a whole SHA-1 or SHA-256 id.
    pub fn parse(text: &str) -> Option<Self> {
        let is_id = matches!(text.len(), 40 | 64) && text.bytes().all(|c| c.is_ascii_hexdigit());
        is_id.then(|| Self(text.to_ascii_lowercase()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// What a target revision was resolved to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Revision {
    Commit(CommitSha),
    /// A chart's version or an artifact's digest.
    Version(String),
}

impl Revision {
    pub fn new(resolved: &str) -> Self {
        CommitSha::parse(resolved).map_or_else(|| Self::Version(resolved.to_owned()), Self::Commit)
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Commit(sha) => sha.as_str(),
            Self::Version(version) => version,
        }
    }
}

/// A digest of what a render reads and of where its result goes.
///
/// It leaves out the commit, the output, the tools' versions and the cluster's capabilities. So a
/// commit elsewhere in a monorepo, a generated password or an upgrade is no new content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ContentId(#[serde(with = "hex")] [u8; 16]);

impl ContentId {
    pub fn of(part: impl AsRef<[u8]>) -> Self {
        Self([0; 16]).with(part)
    }

    pub fn with(mut self, part: impl AsRef<[u8]>) -> Self {
        let digest = Sha256::new().chain_update(self.0).chain_update(part).finalize();
        self.0.copy_from_slice(&digest[..16]);
        self
    }
}

impl crate::schema::Field for ContentId {
    fn schema() -> serde_json::Value {
        String::schema()
    }
}

impl AsRef<[u8]> for ContentId {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for ContentId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}
