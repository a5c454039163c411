//! Deleting an Application's objects, apart from those that something still needs.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use argosy_cluster::{Hub, Propagation};
use argosy_model::{Application, ObjectKey, RepoKey, ResourceStatus, SyncStatusCode};
use futures::{FutureExt, StreamExt, TryStreamExt, stream};

use super::deletion::{DELETION_WARNING, Pending};
use crate::apply::ApplyError;
use crate::compare::leftovers;
use crate::desired::{Consent, Desired, Manifest};
use crate::live::{Live, WatchGuard};
use crate::scope::Scope;
use crate::status::Condition;
use crate::sync::hooks;
use crate::tracking::is_namespace;

/// Deletes the highest wave that is left.
pub(super) async fn cascade(
    hub: &Hub,
    scope: &Scope,
    propagation: Propagation,
    watch_guard: &mut Option<WatchGuard>,
) -> Result<(), Pending> {
    let nothing = Desired::default();
    let live = scope.view(&nothing, watch_guard).await?;
    let deletable = deletable(hub, scope, leftovers(&nothing, &live, &scope.instance))?;

    let asks =
        |object: &&Manifest| scope.options().on(&object.body).deletion() == Consent::OnConfirmation;
    if let Some(guarded) = deletable.iter().find(asks)
        && !scope.deletion_approved_since(scope.app.metadata.deletion_timestamp)
    {
        let message = format!("waiting for confirmation to delete {}", guarded.key);
        return Err(Pending::Held(Condition::new(DELETION_WARNING, message)));
    }

    let wave = |object: &Manifest| scope.options().on(&object.body).wave();
    let Some(highest) = deletable.iter().map(wave).max() else { return Ok(()) };
    let due: Vec<_> = deletable.iter().filter(|object| wave(object) == highest).collect();
    delete(scope, &live, &due, propagation).await?;
    Err(Pending::Waiting)
}

/// Those of the Application's objects that go with it.
fn deletable(hub: &Hub, scope: &Scope, owned: Vec<Manifest>) -> Result<Vec<Manifest>, Pending> {
    if owned.is_empty() {
        return Ok(owned);
    }

    let neighbours = neighbours(hub, scope);
    if let Some(heir) = neighbours.iter().find(|other| may_inherit(other, &scope.app)) {
        let message = format!(
            "waiting until Application {} has been compared: it has the same sources and \
             destination, so it may take the objects over",
            heir.metadata.name
        );
        return Err(Pending::Doubt(Condition::new(DELETION_WARNING, message)));
    }

    let wanted = wanted_by(&neighbours, &scope.app, &owned);
    let (kept, mut deletable): (Vec<_>, Vec<_>) = owned.into_iter().partition(|object| {
        scope.options().on(&object.body).deletion() == Consent::Refused
            || scope.is_self(&object.key)
            || wanted.contains(&object.key)
    });

    let in_use: HashSet<_> = kept.iter().map(|object| &object.key.namespace).collect();
    deletable.retain(|object| !(is_namespace(&object.key) && in_use.contains(&object.key.name)));
    Ok(deletable)
}

/// The Applications that stay on the same cluster.
fn neighbours(hub: &Hub, scope: &Scope) -> Vec<Arc<Application>> {
    let mut all = hub.applications_on(&scope.cluster.server);

    all.retain(|other| other.metadata.deletion_timestamp.is_none());
    all
}

/// Whether `other` looks like `app` under a new name, and has yet to say what it wants.
fn may_inherit(other: &Application, app: &Application) -> bool {
    let places = |app: &Application| -> Vec<_> {
        let sources = app.spec.deployed_sources();
        sources
            .iter()
            .map(|it| (RepoKey::new(&it.repo_url), it.path.clone(), it.chart.clone()))
            .collect()
    };

    other.status.sync.status == SyncStatusCode::Unknown
        && other.status.resources.is_empty()
        && other.spec.destination.namespace == app.spec.destination.namespace
        && places(other) == places(app)
}

/// The objects among `owned` that the sources of another Application hold.
fn wanted_by(
    neighbours: &[Arc<Application>],
    app: &Application,
    owned: &[Manifest],
) -> BTreeSet<ObjectKey> {
    let names: HashSet<&str> = owned.iter().map(|object| object.key.name.as_str()).collect();

    let mut wanted = BTreeSet::new();
    for other in neighbours {
        // What a project forbids is listed as Unknown, and gives a stranger no say.
        let has_a_say = |listed: &&ResourceStatus| {
            listed.status != Some(SyncStatusCode::Unknown)
                || other.spec.project_name() == app.spec.project_name()
        };
        let listed = other.status.resources.iter().filter(|it| names.contains(it.name.as_str()));
        let in_sources = listed.filter(|it| !it.requires_pruning && !it.hook);
        wanted.extend(in_sources.filter(has_a_say).map(ResourceStatus::key));
    }
    wanted
}

async fn delete(
    scope: &Scope,
    live: &Live,
    due: &[&Manifest],
    propagation: Propagation,
) -> Result<(), Pending> {
    let client = &scope.writer()?;
    let present = due.iter().filter_map(|object| Some((object, live.objects.get(&object.key)?)));
    let deletions: Vec<_> = present
        .map(|(Manifest { key, body, .. }, object)| {
            async move {
                if hooks::has_finalizer(body) {
                    hooks::remove_finalizer(&scope.live, key).await?;
                }
                if !object.deleting {
                    scope.delete(client, key, object, propagation).await?;
                }
                Ok::<_, ApplyError>(())
            }
            .boxed()
        })
        .collect();

    Ok(stream::iter(deletions).buffer_unordered(scope.parallel_requests()).try_collect().await?)
}
