//! Runs evaluations off the async threads, and fetches the commits that they ask for.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use argosy_model::error_chain;
use argosy_sources::Sources;
use chrono::Utc;
use futures::future::join_all;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::OnceCell;
use tokio::task::{JoinError, spawn_blocking};
use tokio::time::{Instant, timeout};

use super::Shared;
use crate::language::{Commit, Facts, Lookup, repository_of};

/// A message goes without its commit rather than wait longer.
const DEADLINE: Duration = Duration::from_secs(10);
/// Long enough for a fleet to share one read; short, because tags move and failures pass.
const KEPT_FOR: Duration = Duration::from_secs(20);
/// A script may ask for a commit because of what another one said.
const MAX_ROUNDS: usize = 4;
const MAX_PER_ROUND: usize = 64;

type Read = (Instant, Arc<OnceCell<Lookup>>);

pub(super) struct Commits {
    sources: Sources,
    recent: Mutex<HashMap<[String; 3], Read>>,
}

impl Commits {
    pub fn new(sources: Sources) -> Self {
        Self { sources, recent: Mutex::default() }
    }

    async fn get(&self, apps: &[Value], revision: &str) -> Lookup {
        let (url, project) =
            repository_of(apps, revision).ok_or("the Application has no Git source")?;
        let shared = {
            let mut recent = self.recent.lock();
            recent.retain(|_, (since, _)| since.elapsed() < KEPT_FOR);
            let entry = recent.entry([url.clone(), revision.to_owned(), project.clone()]);
            Arc::clone(&entry.or_insert_with(|| (Instant::now(), Arc::default())).1)
        };
        shared.get_or_init(|| read_commit(&self.sources, &url, revision, &project)).await.clone()
    }
}

pub(crate) async fn read_commit(
    sources: &Sources,
    url: &str,
    revision: &str,
    project: &str,
) -> Lookup {
    match timeout(DEADLINE, sources.commit(url, revision, project)).await {
        Ok(Ok(found)) => Ok(Commit {
            author: found.author,
            date: found.date,
            message: found.message,
            tags: found.tags,
        }),
        Ok(Err(error)) => Err(error_chain(&error)),
        Err(_) => Err(format!("commit {revision} was not read within {DEADLINE:?}")),
    }
}

impl Shared {
    /// `apps` tell which repository a revision is in. The error is a panic's.
    pub(super) async fn evaluate<T: Send + 'static>(
        &self,
        apps: impl Fn() -> Vec<Value>,
        evaluation: impl Fn(&Facts) -> T + Send + Sync + 'static,
    ) -> Result<T, JoinError> {
        let evaluation = Arc::new(evaluation);
        let mut commits = BTreeMap::new();
        let mut round = 0;
        loop {
            let worker = self.workers.acquire().await;
            let (facts, evaluation) =
                (Facts::new(Utc::now(), commits.clone()), Arc::clone(&evaluation));
            let (result, wanted) = spawn_blocking(move || facts.evaluate(&*evaluation)).await?;
            drop(worker);
            round += 1;
            if wanted.is_empty() || round == MAX_ROUNDS {
                return Ok(result);
            }
            let (apps, wanted) = (apps(), Vec::from_iter(wanted));
            let reads: Vec<_> = wanted
                .iter()
                .take(MAX_PER_ROUND)
                .map(|revision| self.commits.get(&apps, revision))
                .collect();
            let found = join_all(reads).await;
            commits.extend(wanted.into_iter().zip(found));
        }
    }
}
