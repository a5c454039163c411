//! What a commit says about itself.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use gix::ObjectId;
use gix::objs::CommitRef;

use super::{Mirror, Objects};
use crate::SourceError;
use crate::access::Access;
use crate::error::Result;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CommitMetadata {
    /// `Name <address>`.
    pub author: String,
    pub date: DateTime<Utc>,
    pub message: String,
    /// The tags that point at the commit.
    pub tags: Vec<String>,
}

/// A commit in a mirror.
pub(crate) struct Revision {
    pub access: Arc<Access>,
    pub(super) mirror: Arc<Mirror>,
    pub(super) objects: Arc<Objects>,
    /// What the revision named: the commit, or an annotated tag of it.
    pub(super) named: ObjectId,
    pub(super) commit: ObjectId,
}

impl Revision {
    pub fn metadata(&self) -> Result<CommitMetadata> {
        let (_, bytes) = self.objects.object(self.commit)?;
        let malformed = |_| SourceError::Invalid(format!("commit {} is malformed", self.commit));
        let commit = CommitRef::from_bytes(&bytes, gix::hash::Kind::Sha1).map_err(malformed)?;
        let author = commit.author().map_err(malformed)?;
        Ok(CommitMetadata {
            author: format!("{} <{}>", author.name, author.email),
            date: DateTime::from_timestamp(author.seconds(), 0).unwrap_or_default(),
            message: commit.message.to_string().trim().into(),
            tags: self.tags(),
        })
    }

    fn tags(&self) -> Vec<String> {
        let listing = self.mirror.last_listing().unwrap_or_default();
        listing.tags().filter(|(_, id)| self.is_at(*id)).map(|(name, _)| name.into()).collect()
    }

    pub(super) fn is_at(&self, id: ObjectId) -> bool {
        id == self.commit || self.objects.peel(id).is_ok_and(|(commit, _)| commit == self.commit)
    }
}
