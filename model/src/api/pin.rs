//! Pins: which release an Application is compared with, in place of what its spec names now.

use std::collections::BTreeMap;

use super::{Application, ApplicationSpec, ObjectMeta, SyncPolicy, Time};
use crate::sync::{ContentId, RequestedSources};

api_types! {
    /// All that shapes what one Application applies.
    pub struct Release {
        /// Absent until the sources have been read.
        content: Option<ContentId>,
        /// The resolved revision of each source.
        revisions: Vec<String>,
        /// The sources, destination, sync options and ignore rules, as JSON.
        spec: String,
    }

    /// Keeps the Application of this name where a person put it, until its content changes.
    pub struct Pin {
        metadata: ObjectMeta [Required],
        spec: PinSpec [Required],
    }

    pub struct PinSpec {
        release: Release [Required],
        /// What it would run without this pin. The pin ends when that has other content.
        in_place_of: Release [Required],
        is_rollback: bool,
        requested_by: String,
    }

    /// The pins of some members of a gated ApplicationSet. Argosy writes it.
    pub struct PinSet {
        metadata: ObjectMeta [Required],
        /// The ApplicationSet.
        set: String [Required],
        /// Of two that list a member, the higher number counts.
        number: i64,
        members: BTreeMap<String, MemberPin> [Opaque],
    }

    pub struct MemberPin {
        lane: String,
        /// What the member is in each of its lane's releases that still matters, oldest first.
        versions: Vec<MemberVersion>,
        /// The `since` of the version that it is pinned to. Absent until its first release.
        pinned: Option<i64>,
        pinned_at: Option<Time>,
        is_rollback: bool,
        /// How often its step had been retried when it was pinned.
        retries: i64,
        /// What waits, and why.
        waiting: String,
    }

    pub struct MemberVersion {
        /// The number of the lane's first release that has this version.
        since: i64,
        release: Release,
        /// The set no longer generates the member.
        is_removal: bool,
        /// It has not been seen healthy, so nothing is rolled back to it.
        is_unproven: bool,
    }
}

impl Release {
    /// The Application's spec at these sources, whose content is yet to be read.
    pub fn of(app: &Application, sources: &RequestedSources) -> Self {
        let own = &app.spec;
        let policy = own.sync_policy.clone().unwrap_or_default();
        let policy = SyncPolicy { automated: None, retry: None, ..policy };
        let (source, several) = sources.source_fields();

        let spec = ApplicationSpec {
            source: (!sources.plural).then_some(source),
            sources: several,
            destination: own.destination.clone(),
            sync_policy: Some(policy).filter(|policy| *policy != SyncPolicy::default()),
            ignore_differences: own.ignore_differences.clone(),
            ..ApplicationSpec::default()
        };
        Self {
            content: None,
            revisions: sources.revisions.clone(),
            spec: serde_json::to_string(&spec).unwrap_or_default(),
        }
    }

    /// The Application with this release's part of the spec. Its project and its automation stay.
    pub fn put_into(&self, app: &Application) -> Application {
        // Without a source, it is refused wherever it would be rendered.
        let released: ApplicationSpec = serde_json::from_str(&self.spec).unwrap_or_default();
        let SyncPolicy { automated, retry, .. } = app.spec.sync_policy.clone().unwrap_or_default();

        let spec = ApplicationSpec {
            project: app.spec.project.clone(),
            sync_policy: Some(SyncPolicy {
                automated,
                retry,
                ..released.sync_policy.unwrap_or_default()
            }),
            revision_history_limit: app.spec.revision_history_limit,
            ..released
        };
        let (metadata, status) = (app.metadata.clone(), app.status.clone());
        Application { metadata, spec, status, operation: app.operation.clone() }
    }

    /// Its revisions, short enough for a message.
    pub fn describe(&self) -> String {
        let mut short: Vec<_> = self.revisions.iter().map(|it| short_revision(it)).collect();
        short.dedup();
        short.join(", ")
    }
}

/// Commits and digests are cut to seven digits. A chart's version stays whole.
pub fn short_revision(revision: &str) -> &str {
    let digits = revision.trim_start_matches("sha256:");
    let is_hash = digits.len() >= 40 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    digits.get(..7).filter(|_| is_hash).unwrap_or(revision)
}

impl ApplicationSpec {
    /// The content of a release of this spec, whose sources have these contents.
    pub fn release_content(&self, sources: impl IntoIterator<Item = ContentId>) -> ContentId {
        let options = self.sync_policy.as_ref().map_or(&[][..], |policy| &policy.sync_options);
        let settings = (
            &self.destination,
            options,
            self.managed_namespace_metadata(),
            &self.ignore_differences,
        );

        let settings = ContentId::of(serde_json::to_vec(&settings).unwrap_or_default());
        sources.into_iter().fold(settings, ContentId::with)
    }
}

impl MemberPin {
    /// What the member is in the lane's release of this number, if it is in it.
    pub fn version_in(&self, release: i64) -> Option<&MemberVersion> {
        self.versions.iter().rfind(|version| version.since <= release)
    }

    pub fn pinned_version(&self) -> Option<&MemberVersion> {
        self.versions.iter().find(|version| Some(version.since) == self.pinned)
    }
}

impl MemberVersion {
    pub fn has_same_content(&self, other: &Self) -> bool {
        (self.release.content, self.is_removal) == (other.release.content, other.is_removal)
    }
}
