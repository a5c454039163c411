//! The changes that call for a pass, apart from those of live objects.

use std::collections::BTreeSet;
use std::sync::Arc;

use argosy_cluster::{Change, Hub, Subscription};
use argosy_model::names::annotation::{
    DELETION_APPROVED, DEPENDS_ON, MANIFEST_GENERATE_PATHS, MIGRATION_MANAGER, REFRESH, ROLLOUT,
    SKIP_RECONCILE, SYNC_RECORD,
};
use argosy_model::sync::ActivePin;
use argosy_model::{Application, ObjectName, PinSet};
use argosy_sources::SourceEvent;

use super::memory::Worklist;
use super::{Engine, commit};
use crate::sync::hooks;

pub async fn follow(engine: &Arc<Engine>) {
    let (hub, worklist) = (&engine.hub, &engine.worklist);
    let weak = Arc::downgrade(engine);
    let _applications = hub.applications().subscribe(move |change| {
        weak.upgrade().inspect(|engine| on_application(engine, change));
    });
    let by_project = worklist.clone();

    // A global project changes others than itself, and a pass with nothing new costs next to nothing.
    let _projects = hub.projects().subscribe(move |change| {
        let [old, new] = [&change.old, &change.new]
            .map(|it| it.as_ref().map(|it| (&it.spec, &it.metadata.unknown_fields)));
        if old != new {
            by_project.queue_where(|_| true);
        }
    });

    let _gates = follow_gates(&engine.hub, worklist);
    let weak = Arc::downgrade(engine);
    engine.sources.subscribe(move |event| {
        weak.upgrade().inspect(|engine| on_source(engine, event));
    });

    let (mut config, mut ownership) = (hub.config_changes(), hub.ownership().changes());
    loop {
        worklist.queue_all();
        let changed = tokio::select! {
            changed = config.changed() => changed,
            changed = ownership.changed() => changed,
        };
        if changed.is_err() {
            return;
        }
    }
}

fn follow_gates(hub: &Hub, worklist: &Arc<Worklist>) -> [Subscription; 4] {
    let [by_hold, by_pin, by_rollout, by_set] = [(); 4].map(|()| worklist.clone());
    let (gates, config) = (hub.gates(), hub.config_changes());

    [
        gates.holds.subscribe(move |change| {
            let config = config.borrow().clone();
            by_hold.disturb_where(|app| {
                change.old.iter().chain(&change.new).any(|hold| hold.covers(app, &config))
            });
        }),
        gates.pins.subscribe(move |change| by_pin.disturb(change.name.clone())),
        gates.pin_sets.subscribe(move |change| on_pin_set(&by_rollout, change)),
        hub.application_sets().subscribe(move |change| {
            let [was, is] = [&change.old, &change.new].map(|set| {
                set.as_ref().is_some_and(|set| set.metadata.annotations.contains_key(ROLLOUT))
            });
            if was != is {
                by_set.disturb_where(|app| {
                    app.owning_set().is_some_and(|set| set.name == change.name.name)
                });
            }
        }),
    ]
}

fn on_pin_set(worklist: &Worklist, change: &Change<PinSet>) {
    let names: BTreeSet<_> =
        change.old.iter().chain(&change.new).flat_map(|it| it.members.keys()).collect();

    for name in names {
        let [old, new] =
            [&change.old, &change.new].map(|it| it.as_ref()?.members.get(name)?.active());
        let name = ObjectName::new(&change.name.namespace, name);
        let id = |pin: &Option<ActivePin>| pin.as_ref().map(|it| it.id);

        if id(&old) != id(&new) {
            worklist.interrupt(&name);
            worklist.disturb(name);
        } else if old != new {
            worklist.queue.add(name);
        }
    }
}

fn on_application(engine: &Arc<Engine>, change: &Change<Application>) {
    engine.worklist.interrupt(&change.name);
    for dependent in engine.dependencies.woken_by(&engine.hub, change) {
        engine.worklist.disturb(dependent);
    }

    let is_anothers = |app: &Arc<Application>| !engine.hub.ownership().owns_application(app);
    if change.old.iter().chain(&change.new).all(is_anothers)
        && change.new.is_some()
        && !engine.worklist.has_in_hand(&change.name)
    {
        return;
    }

    match (&change.old, &change.new) {
        (Some(old), Some(new)) if old.metadata.uid == new.metadata.uid => {
            if engine.options.observe || matters(old, new) {
                engine.worklist.disturb(change.name.clone());
            }
        }
        (old, _) => {
            if let Some(old) = old {
                if old.metadata.deletion_timestamp.is_none() && !old.status.resources.is_empty() {
                    engine.worklist.note_departure(change.name.clone());
                }
                tokio::spawn(finish_deleted(engine.clone(), old.clone()));
            }
            engine.worklist.disturb(change.name.clone());
        }
    }
}

fn matters(old: &Application, new: &Application) -> bool {
    let annotation = |app: &'_ Application, key: &str| app.metadata.annotations.get(key).cloned();
    let verdicts = |app: &Application| {
        let status = &app.status;
        (
            status.sync.status,
            status.health.status,
            status.operation_state.as_ref().map(|state| state.phase),
        )
    };

    let lost_record =
        annotation(old, SYNC_RECORD).is_some() && annotation(new, SYNC_RECORD).is_none();
    // Our own write removes the refresh annotation.
    let refresh =
        annotation(new, REFRESH).is_some() && annotation(old, REFRESH) != annotation(new, REFRESH);

    refresh
        || lost_record
        || old.spec != new.spec
        || old.metadata.unknown_fields != new.metadata.unknown_fields
        || old.operation != new.operation
        || old.metadata.labels != new.metadata.labels
        || old.owning_set() != new.owning_set()
        || old.metadata.deletion_timestamp != new.metadata.deletion_timestamp
        || old.metadata.finalizers != new.metadata.finalizers
        || old.status.source_hydrator != new.status.source_hydrator
        || verdicts(old) != verdicts(new)
        || [
            SKIP_RECONCILE,
            DEPENDS_ON,
            DELETION_APPROVED,
            MIGRATION_MANAGER,
            MANIFEST_GENERATE_PATHS,
        ]
        .iter()
        .any(|key| annotation(old, key) != annotation(new, key))
}

/// An Application without a finalizer can vanish in the middle of a sync. Its hooks would keep
/// our finalizer, and their namespace could never be deleted.
async fn finish_deleted(engine: Arc<Engine>, app: Arc<Application>) {
    let Ok(cluster) = engine.hub.config().cluster_for(&app.spec.destination) else { return };
    engine.counters.forget(&app, &cluster.server);
    let unfinished = app.status.operation_state.iter().filter(|state| !state.phase.is_finished());
    let results =
        unfinished.flat_map(|state| &state.sync_result).flat_map(|result| &result.resources);
    let hooks: Vec<_> = results
        .filter(|result| !result.hook_type.is_empty())
        .map(argosy_model::ResourceResult::key)
        .collect();
    if hooks.is_empty() || engine.options.observe || !engine.is_responsible_for(&app) {
        return;
    }
    let Ok(scope) = engine.scope(app) else { return };

    for hook in hooks {
        if let Err(error) = hooks::remove_finalizer(&scope.live, &hook).await {
            tracing::warn!(%hook, %error, "could not release the hook of a deleted Application");
        }
    }
}

fn on_source(engine: &Arc<Engine>, event: &SourceEvent) {
    match event {
        SourceEvent::Polled => engine.worklist.queue_where(|_| true),
        SourceEvent::Changed(repository) => commit::wake_followers(engine, repository),
        SourceEvent::PullRequests(_) => {}
    }
}
