//! Names for content.

use std::fmt;

use std::hash::{Hash, Hasher};

use serde::Serialize;
use sha2::{Digest, Sha256};

/// A SHA-256 digest, built by chaining: `Key::of("chart").with(name).with(version)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(pub [u8; 32]);

impl Key {
    pub fn of(part: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(part).into())
    }

    pub fn with(self, part: impl AsRef<[u8]>) -> Self {
        Self(Sha256::new().chain_update(self.0).chain_update(part).finalize().into())
    }

    pub fn with_json(self, part: &impl Serialize) -> Self {
        self.with(serde_json::to_vec(part).unwrap_or_default())
    }

    /// Takes in every field, those that hold secrets too.
    pub fn with_hash(mut self, part: &impl Hash) -> Self {
        part.hash(&mut self);
        self
    }
}

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = self.with(bytes).0;
    }

    fn finish(&self) -> u64 {
        0
    }
}

impl AsRef<[u8]> for Key {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}
