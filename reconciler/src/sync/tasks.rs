//! What one sync has to do, in order.

use std::borrow::Cow;
use std::collections::BTreeSet;

use argosy_model::{ObjectKey, SyncOperation};

use crate::compare::Comparison;
use crate::desired::{Manifest, Options, Phase};
use crate::tracking::is_container;

pub struct Task<'a> {
    pub stage: Stage,
    pub action: Action,
    /// The live object, for a prune.
    pub manifest: Cow<'a, Manifest>,
}

/// Tasks of one stage run together, once those of the stages before have succeeded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stage {
    pub phase: Phase,
    pub wave: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Prune,
    Apply,
    Hook,
}

impl Task<'_> {
    pub fn key(&self) -> &ObjectKey {
        &self.manifest.key
    }

    /// The order within a stage, in which prunes come first to free names and ports. Tasks of one
    /// rank run at the same time.
    pub fn rank(&self) -> u8 {
        let ObjectKey { group, kind, .. } = self.key();
        match self.action {
            // A renamed Application hands its objects to its successor, which must exist by then.
            Action::Prune if group == "argoproj.io" && kind.starts_with("Application") => u8::MAX,
            Action::Prune => 0,
            Action::Apply | Action::Hook => apply_rank(self.key()),
        }
    }

    pub fn order(&self) -> (Stage, u8) {
        (self.stage, self.rank())
    }
}

/// Each kind comes after those that it tends to refer to.
pub fn apply_rank(key: &ObjectKey) -> u8 {
    match key.kind.as_str() {
        "Namespace" => 1,
        "CustomResourceDefinition"
        | "ServiceAccount"
        | "ResourceQuota"
        | "LimitRange"
        | "NetworkPolicy"
        | "PriorityClass"
        | "StorageClass"
        | "IngressClass"
        | "ClusterRole"
        | "Role"
        | "PodDisruptionBudget" => 2,
        "Secret"
        | "ConfigMap"
        | "PersistentVolume"
        | "PersistentVolumeClaim"
        | "ClusterRoleBinding"
        | "RoleBinding"
        | "Service" => 3,
        "DaemonSet"
        | "Pod"
        | "ReplicationController"
        | "ReplicaSet"
        | "Deployment"
        | "StatefulSet"
        | "Job"
        | "CronJob"
        | "HorizontalPodAutoscaler" => 4,
        "Ingress" | "APIService" => 5,
        _ => 6,
    }
}

/// `name_hook` gives a hook the name and marks that it has in this attempt and phase.
pub fn plan<'a>(
    comparison: &'a Comparison<'a>,
    request: &SyncOperation,
    options: Options<'_>,
    name_hook: impl Fn(&Manifest, Phase) -> Manifest,
) -> Vec<Task<'a>> {
    let task = |phase, action, manifest: Cow<'a, Manifest>| Task {
        stage: Stage { phase, wave: options.on(&manifest.body).wave() },
        action,
        manifest,
    };
    let resources = comparison.desired.resources.values().map(|manifest| (Action::Apply, manifest));
    let prunes = comparison.extraneous().map(|object| (Action::Prune, object));
    let mut tasks: Vec<Task<'a>> = resources
        .chain(prunes)
        .filter(|(_, manifest)| is_selected(&manifest.key, request))
        .map(|(action, manifest)| task(Phase::Sync, action, Cow::Borrowed(manifest)))
        .collect();

    if runs_hooks(request) {
        for phase in [Phase::PreSync, Phase::Sync, Phase::PostSync, Phase::SyncFail] {
            let hooks = comparison.desired.hooks_of(phase).map(|hook| name_hook(hook, phase));
            tasks.extend(hooks.map(|hook| task(phase, Action::Hook, Cow::Owned(hook))));
        }
    }

    schedule_prunes(&mut tasks, options);
    bring_containers_forward(&mut tasks);
    tasks.sort_by(|a, b| (a.order(), a.key()).cmp(&(b.order(), b.key())));
    tasks
}

fn is_selected(key: &ObjectKey, request: &SyncOperation) -> bool {
    request.resources.is_empty()
        || request.resources.iter().any(|chosen| {
            (&chosen.group, &chosen.kind, &chosen.name) == (&key.group, &key.kind, &key.name)
                && (chosen.namespace.is_empty() || chosen.namespace == key.namespace)
        })
}

fn runs_hooks(request: &SyncOperation) -> bool {
    let plain_apply =
        request.sync_strategy.as_ref().is_some_and(|strategy| strategy.apply.is_some());
    request.resources.is_empty() && !plain_apply
}

/// What was created last is pruned first, and `PruneLast` waits for every other wave.
fn schedule_prunes(tasks: &mut [Task<'_>], options: Options<'_>) {
    let waves = |prunes_only: bool| -> BTreeSet<i64> {
        let tasks = tasks.iter().filter(|task| task.stage.phase == Phase::Sync);
        tasks
            .filter(|task| !prunes_only || task.action == Action::Prune)
            .map(|task| task.stage.wave)
            .collect()
    };

    let after_all = waves(false).last().map_or(0, |wave| wave.saturating_add(1));
    let waves = waves(true);
    for task in tasks.iter_mut().filter(|task| task.action == Action::Prune) {
        let position = waves.range(..task.stage.wave).count();
        task.stage.wave = if options.on(&task.manifest.body).enabled("PruneLast") {
            after_all.saturating_add(i64::try_from(waves.len() - 1 - position).unwrap_or(0))
        } else {
            waves.iter().rev().nth(position).copied().unwrap_or(task.stage.wave)
        };
    }
}

/// A Namespace or CRD is applied no later than the first object that needs it, even a hook.
fn bring_containers_forward(tasks: &mut [Task<'_>]) {
    for index in 0..tasks.len() {
        let container = &tasks[index];
        if container.action == Action::Apply && is_container(container.key()) {
            let contents = tasks.iter().filter(|task| {
                task.action != Action::Prune && container.manifest.contains(task.key())
            });
            tasks[index].stage = contents.map(|task| task.stage).fold(container.stage, Stage::min);
        }
    }
}
