//! The deletion guard, which holds back a deletion of much of a set until somebody approves it.

use std::collections::{BTreeMap, BTreeSet};

use argosy_model::names::annotation::APPROVE_DELETION;
use argosy_model::names::annotation::DELETION_LEDGER;
use argosy_model::names::annotation::MAX_DELETIONS;
use argosy_model::{ApplicationSet, ObjectMeta, Time};
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::generator::Kind;

pub(super) const CONDITION: &str = "DeletionHeld";

const WINDOW: TimeDelta = TimeDelta::minutes(10);
/// The most names in the condition's message.
const LISTED: usize = 500;
/// The most entries in one list of the ledger.
const MOST_REMEMBERED: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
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

/// Whether a set would not delete so many unasked, of `size` Applications in all or on one cluster.
pub fn would_hold(set: &ApplicationSet, deletions: usize, size: usize) -> bool {
    deletions > 0 && Limit::of(set).ok().is_none_or(|limit| limit.is_exceeded_by(deletions, size))
}

/// Stands for a cluster or an Application in the ledger, which must fit in an annotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ShortId(u32);

impl ShortId {
    pub(crate) fn of(name: &str) -> Self {
        let digest = Sha256::digest(name);
        Self(u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]))
    }
}

/// What the guard remembers. It is stored on the set before the writes that it describes, so that
/// no restart forgets them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct DeletionRecord {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    deleted: Vec<(Time, usize)>,
    /// The same deletions, for the clusters that still have Applications of the set.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    deleted_by_cluster: Vec<(Time, ShortId, usize)>,
    /// The set's size before it grew with deletions outstanding. Without it, renaming every
    /// Application would double the set, and so make the deletion of all the old ones "only half".
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    held: Option<HeldBatch>,
}

/// What has been held stays so until it is approved or generated again, or the limit is changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct HeldBatch {
    limit: Limit,
    /// `None` for more than fit, and then anything counts as one of them.
    applications: Option<BTreeSet<ShortId>>,
}

/// What one pass is about to do.
pub(crate) struct Request<'a> {
    pub(crate) limit: Limit,
    /// The Applications that are no longer generated, each with its cluster.
    pub(crate) unwanted: &'a [(&'a ObjectMeta, ShortId)],
    /// The cluster of each Application that exists and is still generated.
    pub(crate) staying: &'a [ShortId],
    pub(crate) creates: bool,
    /// Whether the set generated without any failure.
    pub(crate) complete: bool,
    pub(crate) approval: Option<&'a str>,
}

impl Request<'_> {
    fn size(&self) -> usize {
        self.unwanted.len() + self.staying.len()
    }

    fn uids(&self) -> impl Iterator<Item = ShortId> {
        self.unwanted.iter().map(|(metadata, _)| ShortId::of(&metadata.uid))
    }

    /// For each cluster that loses any: how many go, and how many stay.
    fn by_cluster(&self) -> BTreeMap<ShortId, (usize, usize)> {
        let mut counts = BTreeMap::<_, (usize, usize)>::new();
        for (_, cluster) in self.unwanted {
            counts.entry(*cluster).or_default().0 += 1;
        }

        for cluster in self.staying {
            counts.entry(*cluster).and_modify(|(_, staying)| *staying += 1);
        }
        counts
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum Verdict {
    Delete,
    /// The result is incomplete, so "unwanted" proves nothing.
    Keep,
    AwaitApproval(HeldDeletions),
}

impl DeletionRecord {
    pub(crate) fn of(set: &ApplicationSet) -> Self {
        set.metadata
            .annotation(DELETION_LEDGER)
            .and_then(|text| serde_json::from_str(text).ok())
            .unwrap_or_default()
    }

    pub(crate) fn to_annotation(&self) -> Option<String> {
        serde_json::to_string(self).ok().filter(|_| *self != Self::default())
    }

    pub(crate) fn judge(&mut self, request: &Request, now: Time) -> Verdict {
        let verdict = self.verdict(request, now);
        match &verdict {
            Verdict::Delete => (self.size, self.held) = (None, None),
            Verdict::AwaitApproval(_) => {
                let uids =
                    (request.unwanted.len() <= MOST_REMEMBERED).then(|| request.uids().collect());
                self.held = Some(HeldBatch { limit: request.limit, applications: uids });
            }
            Verdict::Keep => {}
        }

        if request.limit == Limit::Unlimited || request.unwanted.is_empty() {
            return verdict;
        }
        if verdict == Verdict::Delete {
            self.note_deletions(request, now);
        } else if request.creates {
            self.size = self.size.or(Some(request.size()));
        }
        verdict
    }

    fn verdict(&self, request: &Request, now: Time) -> Verdict {
        if !request.complete {
            return Verdict::Keep;
        }
        let is_held = || {
            self.holds_any(request)
                || self.exceeds_for_set(request, now)
                || self.exceeds_for_a_cluster(request, now)
        };
        if request.unwanted.is_empty() || !is_held() {
            return Verdict::Delete;
        }

        let held = HeldDeletions::new(request.unwanted.iter().map(|(metadata, _)| *metadata));
        if request.approval.map(str::trim) == Some(&held.token) {
            Verdict::Delete
        } else {
            Verdict::AwaitApproval(held)
        }
    }

    fn holds_any(&self, request: &Request) -> bool {
        self.held.as_ref().filter(|hold| hold.limit == request.limit).is_some_and(|hold| {
            hold.applications
                .as_ref()
                .is_none_or(|held| request.uids().any(|uid| held.contains(&uid)))
        })
    }

    fn exceeds_for_set(&self, request: &Request, now: Time) -> bool {
        let recent = self.deleted.iter().filter(|(at, _)| is_recent(*at, now));
        let recent = recent.fold(0, |sum: usize, (_, count)| sum.saturating_add(*count));

        let size = self.size.unwrap_or(usize::MAX).min(request.size()).saturating_add(recent);
        request.limit.is_exceeded_by(request.unwanted.len().saturating_add(recent), size)
    }

    fn exceeds_for_a_cluster(&self, request: &Request, now: Time) -> bool {
        let mut counts = request.by_cluster();
        for (_, cluster, count) in self.deleted_by_cluster.iter().filter(|it| is_recent(it.0, now))
        {
            counts.entry(*cluster).and_modify(|(going, _)| *going = going.saturating_add(*count));
        }

        let exceeds = |(going, staying): (usize, usize)| {
            request.limit.is_exceeded_by(going, going.saturating_add(staying))
        };
        counts.into_values().any(exceeds)
    }

    fn note_deletions(&mut self, request: &Request, now: Time) {
        self.deleted.retain(|(at, _)| is_recent(*at, now));
        self.deleted.push((now, request.unwanted.len()));

        let by_cluster = &mut self.deleted_by_cluster;
        by_cluster.retain(|(at, ..)| is_recent(*at, now));
        let inhabited = request.by_cluster().into_iter().filter(|(_, (_, staying))| *staying > 0);
        by_cluster.extend(inhabited.map(|(cluster, (going, _))| (now, cluster, going)));
        by_cluster.drain(..by_cluster.len().saturating_sub(MOST_REMEMBERED));
    }
}

fn is_recent(time: Time, now: Time) -> bool {
    now.0 - time.0 < WINDOW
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
    fn new<'a>(applications: impl Iterator<Item = &'a ObjectMeta>) -> Self {
        let applications: Vec<_> = applications.collect();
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
