//! Carries out single tasks.

use std::sync::Arc;
use std::time::{Duration, Instant};

use argosy_cluster::{Client, Discovery, Propagation};
use argosy_model::{ObjectKey, ResultCode};
use serde_json::Value;

use argosy_model::names::annotation::CREATE_ONLY;

use super::hooks;
use super::task_results::{Entry, UNCHANGED};
use crate::apply::{Applied, Apply, ApplyError, Cause, Mode};
use crate::compare::{Comparison, Judge};
use crate::desired::{Consent, DeletePolicy, Manifest, Options};
use crate::diff::Ignored;
use crate::live::LiveObject;
use crate::object::Object;
use crate::tracking::{is_container, is_crd};

/// A deletion that takes longer is awaited by watch, with the sync's state stored.
const DELETION_PATIENCE: Duration = Duration::from_secs(1);
/// How long a CRD that this sync applied may take to be served.
const DEFINITION_PATIENCE: Duration = Duration::from_secs(15);

pub struct Executor<'a> {
    pub judge: &'a Judge<'a>,
    pub comparison: &'a Comparison<'a>,
    pub client: &'a Client,
    pub options: Options<'a>,
    pub force: bool,
}

/// Why a task was not carried out.
pub enum Interrupt {
    Failed(String),
    /// It is to be tried again after the next change on the cluster.
    Blocked(String),
    /// It is to be tried again shortly.
    Unavailable(String),
}

impl From<ApplyError> for Interrupt {
    fn from(error: ApplyError) -> Self {
        match error.cause {
            Cause::Unavailable => Self::Unavailable(error.message),
            Cause::Invalid | Cause::Refused => Self::Failed(error.message),
        }
    }
}

impl Executor<'_> {
    pub(super) async fn apply(&self, manifest: &Manifest) -> Result<Entry, Interrupt> {
        let options = self.options.on(&manifest.body);
        let ignored =
            self.judge.ignored(manifest).map_err(|error| Interrupt::Failed(error.to_string()))?;
        let live = self.live(&manifest.key);
        if live.is_some_and(LiveObject::is_departing) {
            return Err(awaiting_deletion(&manifest.key));
        }

        let only_records = live.is_some_and(|live| self.needs_no_change(manifest, live, &ignored));
        if only_records && self.comparison.is_recorded(&manifest.key) {
            return Ok(Entry::applied(UNCHANGED));
        }
        let discovery = self.discovery_with(manifest).await?;
        let respected =
            if options.enabled("RespectIgnoreDifferences") { ignored } else { Ignored::default() };
        let apply = self.request(manifest, &respected, &discovery)?;
        let (applied, verb) = match live {
            None => (apply.over(None).await?, "created"),
            // Only its record is behind, which is no reason to replace it.
            Some(live) if only_records => {
                (Apply { mode: Mode::Write, ..apply }.over(Some(live.parse())).await?, UNCHANGED)
            }
            Some(live) if self.recreates(manifest) => {
                (self.recreate(apply, live).await?, "recreated")
            }
            Some(live) => match apply.over(Some(live.parse())).await {
                Err(error) if error.may_be_about_the_old_object() && self.forces(manifest) => {
                    (self.recreate(apply, live).await?, "recreated")
                }
                outcome => {
                    (outcome?, if apply.mode == Mode::Replace { "replaced" } else { "configured" })
                }
            },
        };
        if let Some(object) = self.judge.scope.live.record(applied.after) {
            // Whoever had it before may have pruned it a moment ago, and our write goes with it.
            if object.is_departing() {
                return Err(awaiting_deletion(&manifest.key));
            }
            self.judge.note_applied(manifest, &object, &applied.flaws, &discovery);
        }
        Ok(Entry::applied(
            [verb.to_owned()].into_iter().chain(applied.flaws).collect::<Vec<_>>().join("; "),
        ))
    }

    /// Creates an instantiated hook, unless an earlier pass has.
    pub async fn launch(&self, hook: &Manifest) -> Result<(), Interrupt> {
        let mut live = None;
        if let Some(object) = self.live(&hook.key) {
            let earlier = object.parse();
            if hooks::is_under_way(hook, &earlier)
                || hook.body.annotation(CREATE_ONLY) == Some("true")
            {
                return Ok(());
            } else if object.deleting
                || self.recreates(hook)
                || DeletePolicy::BeforeCreation.applies_to(&hook.body)
            {
                self.clear_away(&hook.key, object, Propagation::Foreground).await?;
            } else {
                live = Some(earlier);
            }
        }

        let (discovery, nothing) = (self.discovery_with(hook).await?, Ignored::default());
        let applied = self.request(hook, &nothing, &discovery)?.over(live).await?;
        self.judge.scope.live.record(applied.after);
        Ok(())
    }

    pub(super) async fn prune(
        &self,
        object: &Manifest,
        enabled: bool,
        confirmed: bool,
    ) -> Result<Entry, Interrupt> {
        let options = self.options.on(&object.body);
        if let Some(reason) = self.spared(object, enabled) {
            return Ok(Entry::done(ResultCode::PruneSkipped, reason));
        }

        if options.pruning() == Consent::OnConfirmation && !confirmed {
            return Err(Interrupt::Blocked(format!(
                "waiting for confirmation to prune {}",
                object.key
            )));
        }

        let propagation = match options.value("PrunePropagationPolicy") {
            Some("background") => Propagation::Background,
            Some("orphan") => Propagation::Orphan,
            _ => Propagation::Foreground,
        };

        if let Some(live) = self.live(&object.key).filter(|live| !live.deleting)
            && !self.judge.scope.delete(self.client, &object.key, live, propagation).await?
        {
            let reason = "left in place: it is no longer this Application's";
            return Ok(Entry::done(ResultCode::PruneSkipped, reason));
        }

        Ok(Entry::done(ResultCode::Pruned, "pruned"))
    }

    /// Why an extraneous object is not pruned, if it is not.
    pub(super) fn spared(&self, object: &Manifest, enabled: bool) -> Option<String> {
        let protection = self.comparison.protection(object, self.options);
        let reason = if enabled { protection? } else { "the sync does not prune" };
        Some(format!("left in place: {reason}"))
    }

    /// Whether the object is deleted and created anew by every sync.
    pub(super) fn recreates(&self, manifest: &Manifest) -> bool {
        self.forces(manifest) && self.options.on(&manifest.body).enabled("Replace")
    }

    /// Deleting a Namespace or a CRD would take everything in it along.
    pub(super) fn forces(&self, manifest: &Manifest) -> bool {
        let asked = self.force || self.options.on(&manifest.body).enabled("Force");
        !is_container(&manifest.key)
            && !self.comparison.must_keep(&manifest.key)
            && (asked || self.binds_another_role(manifest))
    }

    /// A binding's role cannot change in place, and a binding holds nothing that could be lost.
    fn binds_another_role(&self, manifest: &Manifest) -> bool {
        let ObjectKey { group, kind, .. } = &manifest.key;
        let differs = |live: Value| {
            let (old, new) = (&live["roleRef"], &manifest.body["roleRef"]);
            old["kind"] != new["kind"] || old["name"] != new["name"]
        };

        group == "rbac.authorization.k8s.io"
            && kind.ends_with("RoleBinding")
            && self.live_value(&manifest.key).is_some_and(differs)
    }

    /// Synced may rest on ignored differences, which a sync undoes unless it is told not to.
    fn needs_no_change(
        &self,
        manifest: &Manifest,
        live: &LiveObject,
        ignored: &Ignored<'_>,
    ) -> bool {
        let options = self.options.on(&manifest.body);
        let tracked = live.belongs_to(&self.judge.scope.instance) || is_crd(&manifest.key);
        let nothing_to_undo = || {
            (tracked && (ignored.is_empty() || options.enabled("RespectIgnoreDifferences")))
                || self.judge.is_provably_synced(manifest, &live.parse(), &Ignored::default())
        };
        self.comparison.is_synced(&manifest.key) && !self.recreates(manifest) && nothing_to_undo()
    }

    fn request<'b>(
        &'b self,
        manifest: &'b Manifest,
        respected: &'b Ignored<'b>,
        discovery: &'b Discovery,
    ) -> Result<Apply<'b>, ApplyError> {
        let options = self.options.on(&manifest.body);
        Ok(Apply {
            client: self.client,
            resource: manifest.resource(discovery)?,
            manifest,
            respected,
            method: self.judge.scope.method(options),
            mode: if options.enabled("Replace") { Mode::Replace } else { Mode::Write },
            validate: !options.disabled("Validate"),
        })
    }

    /// A refused update does not prove that a field is immutable, so nothing is deleted before
    /// the server has agreed to what comes in its place.
    async fn recreate(&self, apply: Apply<'_>, live: &LiveObject) -> Result<Applied, Interrupt> {
        apply.check_creatable().await?;
        self.clear_away(&apply.manifest.key, live, Propagation::Background).await?;
        Ok(apply.over(None).await?)
    }

    async fn clear_away(
        &self,
        key: &ObjectKey,
        object: &LiveObject,
        propagation: Propagation,
    ) -> Result<(), Interrupt> {
        let scope = self.judge.scope;
        if !object.deleting {
            scope.delete(self.client, key, object, propagation).await?;
        }

        if scope.live.until_gone(key, &object.uid, Instant::now() + DELETION_PATIENCE).await {
            return Ok(());
        }
        Err(awaiting_deletion(key))
    }

    /// The cluster's kinds, looked up again if the manifest's is not among them yet.
    async fn discovery_with(&self, manifest: &Manifest) -> Result<Arc<Discovery>, ApplyError> {
        let (cluster, key) = (&self.judge.scope.live, &manifest.key);
        let serves = |discovery: &Discovery| {
            discovery.find(&key.group, manifest.body.version(), &key.kind).is_some()
        };
        let mut discovery = cluster.discovery().await?;
        let deadline = Instant::now() + DEFINITION_PATIENCE;

        while !serves(&discovery) {
            discovery = cluster.rediscover().await?;
            if self.comparison.desired.definition_of(key).is_none() || Instant::now() > deadline {
                break;
            }
        }

        Ok(discovery)
    }

    fn live(&self, key: &ObjectKey) -> Option<&LiveObject> {
        self.comparison.live.get(key).map(|present| &*present.object)
    }

    pub(super) fn live_value(&self, key: &ObjectKey) -> Option<Value> {
        self.live(key).map(LiveObject::parse)
    }
}

fn awaiting_deletion(key: &ObjectKey) -> Interrupt {
    Interrupt::Blocked(format!("waiting for the earlier {key} to be deleted"))
}
