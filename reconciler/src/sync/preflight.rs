//! The checks before a sync's first write: a sync that cannot succeed changes nothing.

use futures::{FutureExt, StreamExt, stream};

use super::executor::Executor;
use super::tasks::{Action, Task};
use crate::apply::{ApplyError, Cause};
use crate::compare::Verdict;
use crate::desired::Manifest;

impl Executor<'_> {
    /// Why the task must not run, as far as that is known without asking the cluster.
    pub(super) fn objection(&self, task: &Task<'_>) -> Option<String> {
        let (scope, manifest) = (self.judge.scope, &*task.manifest);
        let shared = || {
            let owner = self.comparison.live.get(task.key())?.object.owner.as_deref()?;
            let refuses = self.options.on(&manifest.body).enabled("FailOnSharedResource");
            (refuses && owner != scope.instance)
                .then(|| format!("it is part of Application {owner}"))
        };
        scope.prohibition(task.key()).or_else(|| manifest.defect.clone()).or_else(shared)
    }

    /// The tasks that the API server rejects. `new_namespace` is one that this sync will create.
    pub(super) async fn rejections<'t>(
        &self,
        tasks: &'t [Task<'t>],
        new_namespace: Option<&str>,
    ) -> Result<Vec<(&'t Task<'t>, String)>, ApplyError> {
        let trials: Vec<_> = tasks
            .iter()
            .map(|task| async move { (task, self.trial(task, new_namespace).await) }.boxed())
            .collect();
        let outcomes: Vec<_> =
            stream::iter(trials).buffered(self.judge.scope.parallel_requests()).collect().await;
        let mut rejected = Vec::new();
        for (task, outcome) in outcomes {
            match outcome {
                Err(error) if error.cause == Cause::Unavailable => return Err(error),
                Err(error) if self.may_be_lifted(&error, task, tasks) => {}
                Err(error) if error.cause == Cause::Invalid => rejected.push((task, error.message)),
                // What is forbidden or missing now may not be once the earlier waves have run.
                _ => {}
            }
        }

        Ok(rejected)
    }

    /// Whether this sync changes, before `refused` runs, an object that the refusal rests on.
    fn may_be_lifted(&self, error: &ApplyError, refused: &Task<'_>, tasks: &[Task<'_>]) -> bool {
        tasks.iter().take_while(|task| task.order() <= refused.order()).any(|task| {
            task.key() != refused.key()
                && !self.comparison.is_synced(task.key())
                && error.may_depend_on(task.key())
        })
    }

    async fn trial(&self, task: &Task<'_>, new_namespace: Option<&str>) -> Result<(), ApplyError> {
        let (manifest, discovery) = (&*task.manifest, &self.comparison.discovery);
        if task.action == Action::Prune || self.awaits_definition(manifest) {
            return Ok(());
        }

        manifest.resource(discovery)?;
        let options = self.options.on(&manifest.body);
        let exists = self.comparison.live.contains_key(task.key());
        let judged = matches!(
            self.comparison.verdicts.get(task.key()),
            Some(Verdict::Synced { .. } | Verdict::Differs { .. })
        );
        let starts_afresh = exists
            && (task.action == Action::Hook || options.enabled("Replace") || self.forces(manifest));
        if judged || starts_afresh || self.awaits_namespace(manifest, new_namespace) {
            return Ok(());
        }

        let respected = self
            .judge
            .ignored(manifest)
            .ok()
            .filter(|_| options.enabled("RespectIgnoreDifferences"));
        let respected = respected.unwrap_or_default();

        self.judge
            .dry_run(manifest, self.live_value(task.key()), &respected, discovery)
            .await
            .map(drop)
    }

    /// Whether the manifest's CRD is one that this sync brings or changes, or that comes some
    /// other way.
    fn awaits_definition(&self, manifest: &Manifest) -> bool {
        let promised = self.options.on(&manifest.body).enabled("SkipDryRunOnMissingResource");
        let custom = manifest.key.group.contains('.');
        let definition =
            custom.then(|| self.comparison.desired.definition_of(&manifest.key)).flatten();
        definition.is_some_and(|crd| !self.comparison.is_synced(&crd.key))
            || (promised && manifest.resource(&self.comparison.discovery).is_err())
    }

    fn awaits_namespace(&self, manifest: &Manifest, new_namespace: Option<&str>) -> bool {
        let namespace = &manifest.key.namespace;
        let key = argosy_model::ObjectKey::new("", "Namespace", "", namespace);
        new_namespace == Some(namespace)
            || (self.comparison.desired.resources.contains_key(&key)
                && !self.comparison.is_synced(&key))
    }
}
