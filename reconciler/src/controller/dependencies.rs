//! Which Applications wait for which. Nothing polls: a change of a dependency wakes its dependents.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use argosy_cluster::{Change, Hub};
use argosy_model::sync::{Dependency, RequestedSources, SyncRecord};
use argosy_model::{
    Application, ApplicationSource, HealthStatusCode, ObjectName, RepoKey, SyncStatusCode,
};
use argosy_sources::Refresh;
use chrono::{TimeDelta, Utc};
use parking_lot::Mutex;

use super::Engine;

/// Applications that are deleted together are marked one after the other.
const DELETED_TOGETHER: TimeDelta = TimeDelta::seconds(3);

/// The terms that something has waited for.
#[derive(Default)]
pub struct Dependencies(Mutex<HashMap<Dependency, Term>>);

struct Term {
    matches: BTreeSet<ObjectName>,
    /// The dependents to wake, by their clusters.
    waiting: HashMap<String, HashSet<ObjectName>>,
}

impl Dependencies {
    /// Why the Application's new release, at these sources, must wait.
    pub async fn obstacle(
        &self,
        engine: &Engine,
        app: &Application,
        sources: &RequestedSources,
    ) -> Option<String> {
        let hub = &engine.hub;
        let terms = match Dependency::all_of(&app.metadata) {
            Ok(terms) => terms,
            Err(error) => return Some(error.to_string()),
        };
        if let Some(cycle) = self.cycle(hub, app) {
            return Some(format!("its dependencies form a cycle: {}", cycle.join(" → ")));
        }

        for term in terms {
            let found = self.resolve(hub, &term, app, app);
            if found.is_empty() {
                return Some(format!(
                    "it depends on {term}, which does not exist where it may look"
                ));
            }
            for dependency in found {
                if let Some(state) = unreadiness(engine, &dependency, sources).await {
                    return Some(format!(
                        "it depends on {}, which {state}",
                        dependency.qualified_name(hub.namespace())
                    ));
                }
            }
        }
        None
    }

    /// What the term means for `app`. From now on, a change of that wakes `waiter`.
    fn resolve(
        &self,
        hub: &Hub,
        term: &Dependency,
        app: &Application,
        waiter: &Application,
    ) -> Vec<Arc<Application>> {
        let (store, cluster) = (hub.applications(), cluster_of(hub, app));
        let scan = || match term {
            Dependency::Named(name) => BTreeSet::from([name.clone()]),
            Dependency::Labelled(..) => store
                .list()
                .iter()
                .filter(|it| term.names(it))
                .map(|it| it.metadata.object_name())
                .collect(),
        };

        let mut terms = self.0.lock();
        let known = terms
            .entry(term.clone())
            .or_insert_with(|| Term { matches: scan(), waiting: HashMap::new() });
        known.waiting.entry(cluster).or_default().insert(waiter.metadata.object_name());
        let found: Vec<_> = known.matches.iter().filter_map(|name| store.get(name)).collect();
        drop(terms);

        found.into_iter().filter(|other| means(hub, term, app, other)).collect()
    }

    /// The shortest way from the Application back to itself.
    fn cycle(&self, hub: &Hub, app: &Application) -> Option<Vec<String>> {
        let (mut seen, mut paths) = (
            HashSet::new(),
            VecDeque::from([(None::<Arc<Application>>, vec![app.metadata.name.clone()])]),
        );

        while let Some((last, path)) = paths.pop_front() {
            let from = last.as_deref().unwrap_or(app);
            let terms = Dependency::all_of(&from.metadata).unwrap_or_default();

            for next in terms.iter().flat_map(|term| self.resolve(hub, term, from, app)) {
                let path = [&path[..], std::slice::from_ref(&next.metadata.name)].concat();
                if next.metadata.uid == app.metadata.uid {
                    return Some(path);
                }
                if seen.insert(next.metadata.uid.clone()) {
                    paths.push_back((Some(next), path));
                }
            }
        }
        None
    }

    /// Each dependent is woken once, and asks again if it still waits.
    pub fn woken_by(&self, hub: &Hub, change: &Change<Application>) -> Vec<ObjectName> {
        let mut woken = Vec::new();
        let mut terms = self.0.lock();
        if terms.is_empty() {
            return woken;
        }

        for (app, exists) in
            change.old.iter().map(|it| (it, false)).chain(change.new.iter().map(|it| (it, true)))
        {
            if let Some(term) = terms.remove(&Dependency::Named(change.name.clone())) {
                woken.extend(term.waiting.into_values().flatten());
            }

            for (label, value) in app.metadata.labels.clone() {
                let Some(term) = terms.get_mut(&Dependency::Labelled(label, value)) else {
                    continue;
                };
                let _ = if exists {
                    term.matches.insert(change.name.clone())
                } else {
                    term.matches.remove(&change.name)
                };
                woken.extend(term.waiting.remove(&cluster_of(hub, app)).into_iter().flatten());
            }
        }
        woken
    }

    /// Whether an Application that depends on this one is being deleted too, or may be in a moment.
    pub fn must_outlast_another(&self, hub: &Hub, app: &Application) -> bool {
        let is_fresh = app
            .metadata
            .deletion_timestamp
            .is_some_and(|time| Utc::now() - time.0 < DELETED_TOGETHER);
        let goes_first = |other: &Arc<Application>| {
            let terms = Dependency::all_of(&other.metadata).unwrap_or_default();
            (is_fresh || other.metadata.deletion_timestamp.is_some())
                && terms.iter().any(|term| means(hub, term, other, app))
        };

        hub.applications().list_where(|it| it.concerns_all).iter().any(goes_first)
            && self.cycle(hub, app).is_none()
    }
}

fn cluster_of(hub: &Hub, app: &Application) -> String {
    hub.config()
        .cluster_for(&app.spec.destination)
        .map(|cluster| cluster.server.clone())
        .unwrap_or_default()
}

/// Whether this term of `app` means `other`.
fn means(hub: &Hub, term: &Dependency, app: &Application, other: &Application) -> bool {
    let is_neighbour =
        || other.metadata.uid != app.metadata.uid && cluster_of(hub, app) == cluster_of(hub, other);

    term.names(other)
        && (matches!(term, Dependency::Named(_)) || is_neighbour())
        && may_see(hub, app, other)
}

/// Outside the control namespace, an author is known only by that namespace. Inside it, the author
/// is an administrator, or the API has checked.
fn may_see(hub: &Hub, app: &Application, other: &Application) -> bool {
    let (namespace, project) = (&app.metadata.namespace, other.spec.project_name());
    hub.project(project)
        .is_ok_and(|project| project.permits_app_namespace(namespace, hub.namespace()))
}

async fn unreadiness(
    engine: &Engine,
    dependency: &Application,
    ours: &RequestedSources,
) -> Option<String> {
    let pin = engine.hub.gates().pin_of(dependency);
    let pinned = pin.as_ref().map(|pin| pin.release.put_into(dependency));
    let (running, status) = (pinned.as_ref().unwrap_or(dependency), &dependency.status);

    if (status.sync.status, status.health.status)
        != (SyncStatusCode::Synced, HealthStatusCode::Healthy)
    {
        return Some("is not yet Synced and Healthy".to_owned());
    }
    if dependency.operation.is_some() || dependency.metadata.deletion_timestamp.is_some() {
        return Some("is in the middle of an operation".to_owned());
    }

    let is_current = running.is_compared_with_spec()
        && SyncRecord::of(dependency).and_then(|it| it.pin) == pin.map(|it| it.id);
    (!is_current || !has_seen(engine, running, ours).await)
        .then(|| "has not seen the same commit yet".to_owned())
}

/// Whether it runs what our commit holds for it, or the newest that there is.
async fn has_seen(engine: &Engine, dependency: &Application, ours: &RequestedSources) -> bool {
    let Some(theirs) = RequestedSources::of_status(dependency) else { return false };
    let our_revision = |source| {
        ours.sources
            .iter()
            .zip(&ours.revisions)
            .find(|(own, _)| follow_one_branch(own, source))
            .map(|(_, revision)| revision.clone())
    };

    let shared: Vec<_> =
        theirs.sources.iter().map(|it| our_revision(it).unwrap_or_default()).collect();
    let at_our_commit = theirs.clone().overridden_by(&shared).revisions;
    if at_our_commit == theirs.revisions {
        return true;
    }

    let content = async |revisions| {
        engine.sources.release(dependency, revisions, Refresh::Cached).await.ok()?.content
    };
    let running = content(&theirs.revisions).await;
    running.is_some() && (running == content(&at_our_commit).await || running == content(&[]).await)
}

fn follow_one_branch(one: &ApplicationSource, other: &ApplicationSource) -> bool {
    let branch = |source: &ApplicationSource| {
        let name = source.target_revision.trim_start_matches("refs/heads/");
        (
            RepoKey::new(&source.repo_url),
            source.chart.clone(),
            if name.is_empty() { "HEAD" } else { name }.to_owned(),
        )
    };
    branch(one) == branch(other)
}
