//! The order in which a commit wakes a large fleet: first the Applications whose own folders it
//! changed. That is only a guess at what it changed, so all the others follow.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use argosy_model::sync::RequestedSources;
use argosy_model::{Application, ApplicationSource, RepoKey, SyncStatusCode};
use argosy_sources::{Refresh, Snapshot, Sources};

use super::Engine;

/// So few are looked at in less time than a guess takes.
const FEW: usize = 300;
const GUESSING: Duration = Duration::from_millis(500);
const HEAD_START: Duration = Duration::from_secs(1);

/// By URL, revision and project.
type Snapshots = HashMap<[String; 3], Option<Snapshot>>;

pub fn wake_followers(engine: &Arc<Engine>, repository: &RepoKey) {
    let mut known: HashMap<String, bool> = HashMap::new();
    let mut is_it = |url: &String| match known.get(url) {
        Some(&is_it) => is_it,
        None => *known.entry(url.clone()).or_insert(RepoKey::new(url) == *repository),
    };

    let mut followers = engine.hub.own_applications();
    followers.retain(|app| {
        app.spec.deployed_sources().iter().any(|source| is_it(&source.repo_url))
            && !rests_on_commits(engine, app)
    });

    if followers.len() <= FEW {
        for app in &followers {
            engine.worklist.queue_now(app);
        }
    } else {
        tokio::spawn(wake_in_order(engine.clone(), followers));
    }
}

/// Whether it is Synced to a pin that no push can change. Its pin wakes it by moving.
fn rests_on_commits(engine: &Engine, app: &Application) -> bool {
    app.status.sync.status == SyncStatusCode::Synced
        && app.spec.deployed_sources().iter().all(is_git)
        && engine.hub.gates().pin_of(app).is_some()
}

fn is_git(source: &ApplicationSource) -> bool {
    source.chart.is_empty() && !source.repo_url.starts_with("oci://")
}

async fn wake_in_order(engine: Arc<Engine>, followers: Vec<Arc<Application>>) {
    let (mut snapshots, mut first) = (Snapshots::new(), 0);
    let guessing = async {
        for app in &followers {
            if folder_has_changed(&engine.sources, app, &mut snapshots).await {
                engine.worklist.queue_now(app);
                first += 1;
            }
        }
    };
    drop(tokio::time::timeout(GUESSING, guessing).await);

    if first > 0 {
        tokio::time::sleep(HEAD_START).await;
    }
    for app in &followers {
        engine.worklist.queue_now(app);
    }
}

async fn folder_has_changed(
    sources: &Sources,
    app: &Application,
    snapshots: &mut Snapshots,
) -> bool {
    let Some(compared) = RequestedSources::of_status(app) else { return true };

    for (source, revision) in compared.sources.iter().zip(&compared.revisions) {
        if !is_git(source) {
            continue;
        }

        let keys = [revision, &source.target_revision]
            .map(|at| [&source.repo_url, at, app.spec.project_name()].map(str::to_owned));
        for key @ [url, at, project] in &keys {
            if !snapshots.contains_key(key) {
                snapshots.insert(
                    key.clone(),
                    sources.snapshot(url, at, project, Refresh::Cached).await.ok(),
                );
            }
        }

        let [Some(before), Some(now)] = keys.each_ref().map(|key| snapshots[key].as_ref()) else {
            return true;
        };
        if now.differs_at(before, &source.path) {
            return true;
        }
    }

    false
}
