//! The pin that is in force, whoever set it.

use super::ContentId;
use crate::{MemberPin, Pin, Release};

#[derive(Clone, Debug, PartialEq)]
pub struct ActivePin {
    pub release: Release,
    /// Going back runs no hook, and deletes nothing that holds data.
    pub is_rollback: bool,
    /// A person set it.
    pub is_manual: bool,
    /// What waits, and why. Empty if nothing does.
    pub waiting: String,
    /// Changes when the pin moves or is retried. The sync record says which one a status is for.
    pub id: ContentId,
}

impl MemberPin {
    pub fn active(&self) -> Option<ActivePin> {
        Some(ActivePin {
            id: self.id()?,
            release: self.pinned_version()?.release.clone(),
            is_rollback: self.is_rollback,
            is_manual: false,
            waiting: self.waiting.clone(),
        })
    }

    pub fn id(&self) -> Option<ContentId> {
        let content = self.pinned_version()?.release.content.unwrap_or_default();
        Some(content.with(self.retries.to_le_bytes()))
    }
}

impl Pin {
    pub fn active(&self) -> ActivePin {
        let (release, is_rollback) = (self.spec.release.clone(), self.spec.is_rollback);
        let verb = if is_rollback { "rolled it back" } else { "synced it" };

        ActivePin {
            id: release.revisions.iter().fold(ContentId::of(&release.spec), ContentId::with),
            waiting: format!(
                "{} {verb} to {}, where it stays until its content changes",
                self.spec.requested_by,
                release.describe()
            ),
            release,
            is_rollback,
            is_manual: true,
        }
    }
}
