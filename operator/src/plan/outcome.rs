//! What a plan finds. Its JSON output is these types.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

#[derive(Default, Serialize)]
pub(super) struct Plan {
    pub applications: Vec<ApplicationChange>,
    /// Each diff once, with the Applications that have it.
    pub groups: Vec<Group>,
    /// Each message once, with the Applications that it concerns.
    pub warnings: BTreeMap<Warning, BTreeMap<String, BTreeSet<String>>>,
    pub errors: BTreeMap<String, BTreeSet<String>>,
    /// What could not be worked out offline.
    pub unknown: BTreeMap<String, BTreeSet<String>>,
    pub notes: Vec<String>,
    /// The steps that the changes will take, by gated set and lane.
    pub steps: BTreeMap<String, Vec<PlannedStep>>,
    /// How many times a source was rendered.
    pub renders: u64,
    #[serde(skip)]
    group_of: HashMap<String, usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Action {
    Added,
    Changed,
    Deleted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Warning {
    DeletionHeld,
    CascadingDeletion,
    Prune,
    ImmutableField,
    ProjectViolation,
    Destination,
}

#[derive(Serialize)]
pub(super) struct ApplicationChange {
    pub name: String,
    pub action: Action,
    pub cluster: String,
    pub objects: Vec<ObjectChange>,
    /// The position of its diff in `groups`.
    pub group: usize,
}

#[derive(Serialize)]
pub(super) struct PlannedStep {
    pub step: String,
    pub applications: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct ObjectChange {
    pub action: Action,
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub hook: bool,
}

#[derive(Serialize)]
pub(super) struct Group {
    pub action: Action,
    pub applications: Vec<String>,
    pub clusters: BTreeSet<String>,
    pub diffs: Vec<Diff>,
}

#[derive(Debug, Serialize)]
pub(super) struct Diff {
    /// `Kind/name`, or `Application` for the Application's own definition.
    pub subject: String,
    pub action: Action,
    #[serde(rename = "diff")]
    pub text: String,
}

impl Plan {
    /// Diffs are the same if they change the same lines, whatever stands around them.
    pub fn add(&mut self, mut change: ApplicationChange, diffs: Vec<Diff>) {
        let edits = diffs.iter().flat_map(|each| {
            let lines = each.text.lines().filter(|line| line.starts_with(['+', '-']));
            [each.subject.as_str()].into_iter().chain(lines)
        });
        let identity = format!("{:?}\n{}", change.action, edits.collect::<Vec<_>>().join("\n"));
        change.group = *self.group_of.entry(identity).or_insert_with(|| {
            let (applications, clusters) = (Vec::new(), BTreeSet::new());
            self.groups.push(Group { action: change.action, applications, clusters, diffs });
            self.groups.len() - 1
        });

        let group = &mut self.groups[change.group];
        group.applications.push(change.name.clone());
        group.clusters.insert(change.cluster.clone());
        self.applications.push(change);
    }

    pub fn warn(&mut self, kind: Warning, message: String, subject: &str) {
        self.warnings
            .entry(kind)
            .or_default()
            .entry(message)
            .or_default()
            .insert(subject.to_owned());
    }

    pub fn count(&self, action: Action) -> usize {
        self.applications.iter().filter(|change| change.action == action).count()
    }

    pub fn exit_code(&self) -> u8 {
        match (self.errors.is_empty(), self.applications.is_empty() && self.warnings.is_empty()) {
            (false, _) => 1,
            (true, false) => 2,
            (true, true) => 0,
        }
    }
}

impl Action {
    pub fn between<T>(before: Option<T>, after: Option<T>) -> Self {
        match (before, after) {
            (None, _) => Self::Added,
            (_, None) => Self::Deleted,
            _ => Self::Changed,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Changed => "changed",
            Self::Deleted => "deleted",
        }
    }
}
