//! Pairs an Application's desired objects with its live ones, and judges each pair.

mod facts;
mod judge;
mod memo;
mod orphans;

use std::collections::BTreeMap;
use std::sync::Arc;

use argosy_cluster::Discovery;
use argosy_model::ObjectKey;
use argosy_scripts::jq::JqError;
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use serde_json::Value;

pub use self::facts::{Facts, Generation, images};
pub use self::judge::{Judge, Verdict};
pub use self::memo::Memo;
pub use self::orphans::{find_orphans, watch_orphans};
use crate::desired::{Consent, Desired, Manifest, Options, Role};
use crate::live::{Live, LiveError, LiveObject, WatchGuard};
use crate::managers::APPLY_MANAGER;
use crate::object::{Object, items};
use crate::tracking::{is_crd, is_namespace};

#[derive(Debug, thiserror::Error)]
pub enum CompareError {
    #[error(transparent)]
    Live(#[from] LiveError),
    #[error(transparent)]
    Jq(#[from] JqError),
    #[error("jqPathExpressions: together they ran for more than {} s", .0.as_secs())]
    JqTime(std::time::Duration),
    #[error("could not compare {key}: {message}")]
    DryRun { key: String, message: String },
}

impl CompareError {
    pub fn is_transient(&self) -> bool {
        !matches!(self, Self::Jq(_) | Self::JqTime(_) | Self::Live(LiveError::OutOfBounds { .. }))
    }
}

/// A complete render beside a complete view of the cluster. Nothing else can call for a prune.
pub struct Comparison<'a> {
    pub desired: &'a Desired,
    pub discovery: Arc<Discovery>,
    pub live: BTreeMap<ObjectKey, Present>,
    /// For each desired resource that exists.
    pub verdicts: BTreeMap<&'a ObjectKey, Verdict>,
    /// The Application's live objects that are not among its desired resources: hooks, and
    /// objects that Git no longer has.
    pub leftovers: Vec<Manifest>,
    /// The Application is rolled back, and that must lose no data.
    keeps_data: bool,
}

#[derive(Clone)]
pub struct Present {
    pub object: Arc<LiveObject>,
    pub facts: Arc<Facts>,
}

impl<'a> Comparison<'a> {
    pub async fn new(
        desired: &'a Desired,
        judge: &Judge<'_>,
        watch_guard: &mut Option<WatchGuard>,
    ) -> Result<Self, CompareError> {
        let live = judge.scope.view(desired, watch_guard).boxed().await?;
        let discovery = &*live.discovery;
        let pairs = desired
            .resources
            .iter()
            .filter_map(|(key, manifest)| Some((key, manifest, live.objects.get(key)?)));
        let judging: Vec<_> = pairs
            .map(|(key, manifest, object)| {
                async move {
                    Ok::<_, CompareError>((key, judge.verdict(manifest, object, discovery).await?))
                }
                .boxed()
            })
            .collect();
        let verdicts = stream::iter(judging)
            .buffer_unordered(judge.scope.parallel_requests())
            .try_collect()
            .await?;

        let mut leftovers = leftovers(desired, &live, &judge.scope.instance);
        leftovers.retain(|leftover| !judge.scope.manages_namespace(&leftover.key));

        Ok(Self {
            desired,
            live: judge.observe(&live),
            discovery: live.discovery,
            verdicts,
            leftovers,
            keeps_data: judge.scope.is_rolled_back(),
        })
    }

    /// The leftovers that a sync may prune.
    pub fn extraneous(&self) -> impl Iterator<Item = &Manifest> {
        self.leftovers.iter().filter(|left| self.is_extraneous(left))
    }

    pub fn is_extraneous(&self, leftover: &Manifest) -> bool {
        let Desired { skipped, hooks, .. } = self.desired;
        let in_git =
            skipped.contains(&leftover.key) || hooks.iter().any(|hook| hook.key == leftover.key);
        leftover.role == Role::Resource && !in_git
    }

    /// Why no sync prunes this extraneous object, if none does.
    pub fn protection(&self, object: &Manifest, options: Options<'_>) -> Option<&'static str> {
        if options.on(&object.body).pruning() == Consent::Refused {
            return Some("Prune=false or helm.sh/resource-policy keeps it");
        }

        if self.must_keep(&object.key) {
            return Some("a rollback deletes nothing that holds data");
        }

        let may_stay = |left: &&Manifest| options.on(&left.body).pruning() != Consent::Given;
        let staying = self.desired.manifests().chain(self.leftovers.iter().filter(may_stay));
        let mut inside = staying.filter(|other| other.key.namespace == object.key.name);
        (is_namespace(&object.key) && inside.next().is_some())
            .then_some("it still holds objects of this Application")
    }

    pub fn must_keep(&self, key: &ObjectKey) -> bool {
        let is_volume = key.group.is_empty() && key.kind.starts_with("PersistentVolume");
        self.keeps_data && (is_volume || is_namespace(key))
    }

    pub fn is_synced(&self, key: &ObjectKey) -> bool {
        matches!(self.verdicts.get(key), Some(Verdict::Synced { .. }))
    }

    /// Whether the object is Synced, and also tells which of its fields Git names.
    pub fn is_recorded(&self, key: &ObjectKey) -> bool {
        matches!(self.verdicts.get(key), Some(Verdict::Synced { recorded: true, .. }))
    }

    /// False if time alone may change the outcome: a CRD may arrive, or a policy relent.
    pub fn is_conclusive(&self) -> bool {
        self.desired.manifests().all(|manifest| manifest.resource(&self.discovery).is_ok())
            && !self.verdicts.values().any(|verdict| *verdict == Verdict::Refused)
    }

    pub fn is_deleting(&self, key: &ObjectKey) -> bool {
        self.live.get(key).is_some_and(|present| present.object.deleting)
    }
}

/// The Application's own live objects that `desired` does not have as resources.
pub fn leftovers(desired: &Desired, live: &Live, instance: &str) -> Vec<Manifest> {
    let owned = live.objects.iter().filter(|(key, object)| {
        object.belongs_to(instance) && !desired.resources.contains_key(key) && !is_crd(key)
    });
    owned
        .map(|(_, object)| object.parse())
        .filter(|object| !inherited_its_mark(object))
        .map(Manifest::new)
        .collect()
}

/// Controllers copy labels and annotations to what they create. Most also set an owner; a
/// StatefulSet's claims and a Service's Endpoints have none, and must never be pruned for it.
fn inherited_its_mark(object: &Value) -> bool {
    let managers = items(&object["metadata"]["managedFields"]);
    let applied_by_us = managers.iter().any(|entry| entry["manager"] == APPLY_MANAGER);
    let derived = !items(&object["metadata"]["ownerReferences"]).is_empty()
        || matches!(object.text("kind"), "PersistentVolumeClaim" | "Endpoints");
    derived && !applied_by_us
}
