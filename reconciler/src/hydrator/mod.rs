//! The source hydrator: renders Applications' dry sources and commits the result to a branch.
//!
//! The unit of work is a [`Branch`], so that all Applications that share one get one commit for
//! each dry commit. Nothing is remembered: each Application's status says what it has reached.

mod layout;
mod pass;
mod status;
#[cfg(test)]
mod tests;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use argosy_cluster::{Change, Claim, Hub, WorkQueue};
use argosy_model::names::annotation::HYDRATE;
use argosy_model::{Application, RepoKey, SourceHydrator};
use argosy_sources::{SourceEvent, Sources};
use futures::FutureExt;
use tokio::task::JoinSet;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Branch {
    repository: RepoKey,
    name: String,
    dry_repository: RepoKey,
    dry_revision: String,
}

impl Branch {
    fn of(hydrator: &SourceHydrator) -> Self {
        let staging = hydrator.hydrate_to.as_ref().map(|to| &to.target_branch);
        Self {
            repository: RepoKey::new(hydrator.target_repository()),
            dry_repository: RepoKey::new(&hydrator.dry_source.repo_url),
            name: staging.unwrap_or(&hydrator.sync_source.target_branch).clone(),
            dry_revision: hydrator.dry_source.target_revision.clone(),
        }
    }

    fn claim(&self) -> Claim {
        Claim::Duty(format!("hydration of {} in {}", self.name, self.repository.as_str()))
    }
}

pub struct Hydrator {
    hub: Hub,
    sources: Sources,
    queue: WorkQueue<Branch>,
}

impl Hydrator {
    pub fn new(hub: Hub, sources: Sources) -> Self {
        Self { hub, sources, queue: WorkQueue::new() }
    }

    /// Hydrates this replica's branches until it is dropped.
    pub async fn run(self) {
        let hydrator = Arc::new(self);
        tokio::join!(hydrator.follow(), hydrator.dispatch());
    }

    async fn follow(self: &Arc<Self>) {
        let weak = Arc::downgrade(self);
        let _applications = self.hub.applications().subscribe(move |change| {
            weak.upgrade().inspect(|hydrator| hydrator.on_application(change));
        });
        let weak = Arc::downgrade(self);
        let _projects = self.hub.projects().subscribe(move |_| {
            weak.upgrade().inspect(|hydrator| hydrator.queue_where(|_| true));
        });
        let weak = Arc::downgrade(self);
        self.sources.subscribe(move |event| match (weak.upgrade(), event) {
            (Some(hydrator), SourceEvent::Polled) => hydrator.queue_where(|_| true),
            (Some(hydrator), SourceEvent::Changed(repository)) => {
                hydrator.queue_where(|branch| branch.dry_repository == *repository);
            }
            _ => {}
        });

        let (mut config, mut ownership) =
            (self.hub.config_changes(), self.hub.ownership().changes());
        loop {
            self.queue_where(|_| true);
            tokio::select! {
                Ok(()) = config.changed() => {}
                Ok(()) = ownership.changed() => {}
                else => return,
            }
        }
    }

    fn on_application(&self, change: &Change<Application>) {
        let [old, new] = [&change.old, &change.new].map(Option::as_deref);
        let same_spec = old.map(|app| &app.spec) == new.map(|app| &app.spec);
        if !same_spec || new.is_some_and(|app| app.metadata.annotations.contains_key(HYDRATE)) {
            // The branch that it has left may have been held up by it.
            let hydrators =
                [old, new].into_iter().filter_map(|app| app?.spec.source_hydrator.as_deref());
            hydrators.for_each(|hydrator| self.queue.add(Branch::of(hydrator)));
        }
    }

    fn queue_where(&self, concerned: impl Fn(&Branch) -> bool) {
        let applications = self.hub.applications().list_where(|it| it.concerns_all);
        let hydrators = applications.iter().filter_map(|app| app.spec.source_hydrator.as_deref());
        hydrators.map(Branch::of).filter(concerned).for_each(|branch| self.queue.add(branch));
    }

    async fn dispatch(self: &Arc<Self>) {
        let mut passes = JoinSet::new();
        loop {
            tokio::select! {
                branch = self.queue.next() => {
                    let hydrator = self.clone();
                    passes.spawn(async move {
                        match AssertUnwindSafe(pass::run(&hydrator, &branch)).catch_unwind().await {
                            Ok(Some(delay)) => hydrator.queue.add_after(branch.clone(), delay),
                            Ok(None) => {}
                            Err(_) => tracing::error!(branch = branch.name, "hydration panicked; this is a bug in Argosy"),
                        }
                    });
                }
                Some(_) = passes.join_next() => {}
            }
        }
    }
}
