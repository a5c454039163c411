//! One stretch of time in which this replica sends the notifications.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use argosy_cluster::{ApiError, Change, Subscription};
use argosy_model::{AppProject, ObjectName, Resource, SetRollout, error_chain};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::inbox::Inbox;
use super::journal::Journal;
use super::{Shared, reload};
use crate::message::{SubjectId, SubjectKind};
use crate::outbox::{Notes, Outbox, SecretStore};
use crate::subject::Subject;

/// Annotation patches in flight.
const MAX_PATCHES: usize = 8;

pub(super) struct Leadership {
    pub shared: Arc<Shared>,
    pub inbox: Inbox,
    pub outbox: Outbox,
    pub notes: Notes,
    pub journal: Journal,
    pub patches: Semaphore,
    /// The Applications that were there when the term began, until their first pass.
    pub unseen: Mutex<HashSet<SubjectId>>,
}

impl Leadership {
    pub async fn load(shared: Arc<Shared>) -> Result<Self, ApiError> {
        let (client, namespace) = (shared.hub.client(), shared.hub.namespace());
        let outbox = Outbox::new(SecretStore::load(Outbox::LAYOUT, client, namespace).await?);
        let notes =
            Notes { secret_store: SecretStore::load(Notes::LAYOUT, client, namespace).await? };
        let (journal, patches) = (Journal::new(&notes), Semaphore::new(MAX_PATCHES));

        Ok(Self {
            shared,
            inbox: Inbox::new(),
            outbox,
            notes,
            journal,
            patches,
            unseen: Mutex::default(),
        })
    }

    pub async fn serve(shared: Arc<Shared>) {
        let leadership = match Self::load(Arc::clone(&shared)).await {
            Ok(leadership) => Arc::new(leadership),
            Err(error) => {
                tracing::warn!(error = error_chain(&error), "could not read the outbox");
                return tokio::time::sleep(Duration::from_secs(2)).await;
            }
        };

        *shared.leadership.lock() = Arc::downgrade(&leadership);
        let _subscriptions = leadership.subscribe();
        *leadership.unseen.lock() =
            leadership.followed(SubjectKind::Application).iter().map(Subject::id).collect();
        leadership.outbox.subjects().into_iter().for_each(|id| leadership.inbox.queue.add(id));

        let (client, namespace) = (shared.hub.client(), shared.hub.namespace());
        tokio::join!(
            leadership.look_again_on_new_settings(),
            leadership.evaluate_forever(),
            leadership.outbox.secret_store.write_forever(client, namespace),
            leadership.notes.secret_store.write_forever(client, namespace),
            leadership.dispatch_forever(),
            leadership.digest_forever(),
            leadership.report_forever(),
            leadership.journal.keep_forever(&leadership.notes),
            reload::report_problems(&shared),
        );
    }

    fn subscribe(self: &Arc<Self>) -> [Subscription; 4] {
        let hub = &self.shared.hub;
        let [apps, sets, projects, rollouts] = [(); 4].map(|()| Arc::clone(self));
        [
            hub.applications().subscribe(move |change| apps.notice(change, Subject::Application)),
            hub.application_sets().subscribe(move |change| sets.notice(change, Subject::Set)),
            hub.projects().subscribe(move |change| projects.notice_project(change)),
            hub.gates().rollouts.subscribe(move |change| rollouts.notice_rollout(change)),
        ]
    }

    fn notice<T: Resource>(&self, change: &Change<T>, subject: fn(Arc<T>) -> Subject) {
        let (mut old, new) = (change.old.clone().map(subject), change.new.clone().map(subject));
        let is_replaced = |old: &mut Subject| {
            new.as_ref().is_none_or(|new| new.metadata().uid != old.metadata().uid)
        };

        match old.take_if(is_replaced) {
            Some(last) if self.is_followed(&last) && !self.is_unreadable(&last) => {
                self.inbox.deleted(last);
            }
            Some(last) => {
                self.inbox.forget(&last.id());
                self.outbox.unblock(&last.id());
            }
            None => {}
        }

        if let Some(new) = new.filter(|new| self.is_followed(new)) {
            self.inbox.changed(old, new);
        }
    }

    /// One that no longer parses leaves the store without having been deleted.
    fn is_unreadable(&self, subject: &Subject) -> bool {
        let unreadable = match subject.kind() {
            SubjectKind::Application => self.shared.hub.applications().unreadable(),
            SubjectKind::ApplicationSet => self.shared.hub.application_sets().unreadable(),
        };
        unreadable.iter().any(|(meta, _)| meta.uid == subject.metadata().uid)
    }

    fn notice_rollout(&self, change: &Change<SetRollout>) {
        let [old, new] =
            [&change.old, &change.new].map(|it| Some(it.as_ref()?.status.events.last()?.id));
        let set = self.shared.hub.application_sets().get(&change.name).map(Subject::Set);

        if let Some(set) = set.filter(|set| old != new && self.is_followed(set)) {
            self.inbox.queue.add(set.id());
        }
    }

    fn notice_project(&self, change: &Change<AppProject>) {
        let [before, after] = [&change.old, &change.new].map(|project| {
            project
                .as_ref()
                .map(|project| &project.metadata.annotations)
                .filter(|map| !map.is_empty())
        });

        if before != after {
            self.look_again(|subject| subject.project() == change.name.name);
        }
    }

    async fn look_again_on_new_settings(&self) {
        let mut changes = self.shared.loaded.subscribe();
        loop {
            self.look_again(|_| true);
            if changes.changed().await.is_err() {
                return;
            }
        }
    }

    fn look_again(&self, concerned: impl Fn(&Subject) -> bool) {
        for kind in [SubjectKind::Application, SubjectKind::ApplicationSet] {
            let subjects = self.followed(kind).into_iter().filter(&concerned);
            subjects.for_each(|subject| self.inbox.queue.add(subject.id()));
        }
    }

    pub fn followed(&self, kind: SubjectKind) -> Vec<Subject> {
        let hub = &self.shared.hub;
        let loaded = self.shared.loaded();
        if !loaded.settings.is_configured() && loaded.tenants.is_empty() {
            return Vec::new();
        }

        let mut all: Vec<_> = match kind {
            SubjectKind::Application => {
                hub.applications().list().into_iter().map(Subject::Application).collect()
            }
            SubjectKind::ApplicationSet => {
                hub.application_sets().list().into_iter().map(Subject::Set).collect()
            }
        };

        all.retain(|subject| self.is_followed(subject));
        all
    }

    fn is_followed(&self, subject: &Subject) -> bool {
        let (loaded, project) = (self.shared.loaded(), self.project(subject));
        let project = project.as_ref().map(|project| &project.metadata);
        let mut all =
            [&loaded.settings].into_iter().chain(loaded.tenants.get(&subject.metadata().namespace));
        all.any(|it| it.is_configured() && it.audience.may_include(subject.metadata(), project))
    }

    pub fn project(&self, subject: &Subject) -> Option<Arc<AppProject>> {
        let hub = &self.shared.hub;
        hub.projects().get(&ObjectName::new(hub.namespace(), subject.project()))
    }

    pub fn current(&self, id: &SubjectId) -> Option<Subject> {
        let (hub, name) = (&self.shared.hub, id.object_name());
        let found = match id.kind {
            SubjectKind::Application => hub.applications().get(&name).map(Subject::Application),
            SubjectKind::ApplicationSet => hub.application_sets().get(&name).map(Subject::Set),
        };
        found.filter(|subject| subject.metadata().uid == id.uid)
    }
}
