//! The deletion guard, which holds back a deletion of much of a set until somebody approves it.

use argosy_model::{ApplicationSet, ObjectMeta, Time};
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::generator::Kind;

/// The annotation that releases a held list, with the list's token as its value.
pub const APPROVE_DELETION: &str = "argosy.dev/approve-deletion";
pub(crate) const MAX_DELETIONS: &str = "argosy.dev/max-deletions";
/// Where the guard keeps its [`Ledger`].
pub(crate) const LEDGER: &str = "argosy.dev/deletion-ledger";
pub(super) const CONDITION: &str = "DeletionHeld";

const WINDOW: TimeDelta = TimeDelta::minutes(10);
/// The most names in the condition's message.
const LISTED: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Limit {
    /// Fewer than three, or at most half.
    Standard,
    Count(usize),
    Percent(usize),
    Unlimited,
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a number, a percentage or \"unlimited\"")]
pub(crate) struct BadLimit(String);

impl Limit {
    pub(crate) fn of(set: &ApplicationSet) -> Result<Self, BadLimit> {
        let previews =
            || set.spec.generators.iter().flat_map(Kind::all).any(Kind::reads_pull_requests);
        match set.metadata.annotation(MAX_DELETIONS).map(str::trim) {
            None if previews() => Ok(Self::Unlimited),
            None => Ok(Self::Standard),
            Some("unlimited") => Ok(Self::Unlimited),
            Some(text) => match text.strip_suffix('%') {
                Some(percent) => percent.trim_end().parse().map(Self::Percent),
                None => text.parse().map(Self::Count),
            }
            .map_err(|_| BadLimit(text.to_owned())),
        }
    }

    fn is_exceeded_by(self, deletions: usize, size: usize) -> bool {
        match self {
            Self::Standard => deletions >= 3 && deletions > size / 2,
            Self::Count(count) => deletions > count,
            Self::Percent(percent) => deletions.saturating_mul(100) > size.saturating_mul(percent),
            Self::Unlimited => false,
        }
    }
}

/// Whether a set of `size` Applications would not delete so many of them unasked.
pub fn would_hold(set: &ApplicationSet, deletions: usize, size: usize) -> bool {
    deletions > 0 && Limit::of(set).ok().is_none_or(|limit| limit.is_exceeded_by(deletions, size))
}

/// What the guard remembers. It is stored on the set before the writes that it describes, so that
/// no restart forgets them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ledger {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    deleted: Vec<(Time, usize)>,
    /// The set's size before it grew with deletions outstanding. Without it, renaming every
    /// Application would double the set, and so make the deletion of all the old ones "only half".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    size: Option<usize>,
}

/// What one pass is about to do.
pub(crate) struct Request<'a> {
    pub(crate) limit: Limit,
    /// The Applications that are no longer generated.
    pub(crate) unwanted: &'a [&'a ObjectMeta],
    /// All of the set's Applications that are not on their way out already.
    pub(crate) size: usize,
    pub(crate) creates: bool,
    /// Whether the set generated without any failure.
    pub(crate) complete: bool,
    pub(crate) approval: Option<&'a str>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Verdict {
    Delete,
    /// The result is incomplete, so "unwanted" proves nothing.
    Keep,
    Hold(HeldDeletions),
}

impl Ledger {
    pub(crate) fn of(set: &ApplicationSet) -> Self {
        set.metadata
            .annotation(LEDGER)
            .and_then(|text| serde_json::from_str(text).ok())
            .unwrap_or_default()
    }

    pub(crate) fn to_annotation(&self) -> Option<String> {
        serde_json::to_string(self).ok().filter(|_| *self != Self::default())
    }

    pub(crate) fn judge(&mut self, request: &Request, now: Time) -> Verdict {
        let verdict = self.verdict(request, now);
        if request.limit == Limit::Unlimited {
            return verdict;
        }
        if verdict == Verdict::Delete {
            self.size = None;
            if !request.unwanted.is_empty() {
                self.deleted.retain(|(at, _)| now.0 - at.0 < WINDOW);
                self.deleted.push((now, request.unwanted.len()));
            }
        } else if request.creates && !request.unwanted.is_empty() {
            self.size = self.size.or(Some(request.size));
        }
        verdict
    }

    fn verdict(&self, request: &Request, now: Time) -> Verdict {
        if !request.complete {
            return Verdict::Keep;
        }
        let recent = self.deleted.iter().filter(|(at, _)| now.0 - at.0 < WINDOW);
        let recent = recent.fold(0, |sum: usize, (_, count)| sum.saturating_add(*count));
        let size = self.size.unwrap_or(usize::MAX).min(request.size).saturating_add(recent);
        let deletions = request.unwanted.len().saturating_add(recent);
        if request.unwanted.is_empty() || !request.limit.is_exceeded_by(deletions, size) {
            return Verdict::Delete;
        }
        let held = HeldDeletions::new(request.unwanted);
        if request.approval.map(str::trim) == Some(&held.token) {
            Verdict::Delete
        } else {
            Verdict::Hold(held)
        }
    }
}

/// The Applications that a set wants to delete, and the token that lets it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeldDeletions {
    pub token: String,
    /// In order. Only the first 500 of a longer list.
    pub names: Vec<String>,
    pub count: usize,
}

impl HeldDeletions {
    fn new(applications: &[&ObjectMeta]) -> Self {
        let mut uids: Vec<_> = applications.iter().map(|metadata| metadata.uid.as_str()).collect();
        uids.sort_unstable();
        let mut names: Vec<_> = applications.iter().map(|metadata| metadata.name.clone()).collect();
        names.sort_unstable();
        names.truncate(LISTED);
        let token = hex::encode(&Sha256::digest(uids.join("\n"))[..16]);
        Self { token, names, count: applications.len() }
    }

    pub(super) fn message(&self) -> String {
        let rest = if self.count > self.names.len() { ", ..." } else { "" };
        format!(
            "{} Applications are no longer generated, which is more than this set deletes unasked. \
             To delete exactly these, annotate it with {APPROVE_DELETION}={} (Applications: {}{rest})",
            self.count,
            self.token,
            self.names.join(", "),
        )
    }

    /// What a set's status says is held, so that any replica and any client can tell.
    pub fn of(set: &ApplicationSet) -> Option<Self> {
        let mut conditions = set.status.conditions.iter();
        let message = &conditions.find(|c| c.kind == CONDITION && c.status == "True")?.message;
        let (_, rest) = message.split_once(APPROVE_DELETION)?;
        let (token, names) =
            rest.strip_prefix('=')?.strip_suffix(')')?.split_once(" (Applications: ")?;
        Some(Self {
            token: token.to_owned(),
            names: names.split(", ").filter(|name| *name != "...").map(str::to_owned).collect(),
            count: message.split_once(' ')?.0.parse().ok()?,
        })
    }
}
