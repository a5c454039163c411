//! The shell around the decisions: watches, the outbox's writer, senders and timers.

mod batches;
mod commits;
mod dispatch;
mod inbox;
mod journal;
mod leadership;
mod metrics;
mod pass;
mod reload;
mod tenants;

use std::sync::{Arc, Weak};

use argosy_cluster::{ApiError, Claim, Hub};
use argosy_model::{Application, ObjectName, Resource};
use argosy_sources::Sources;
use commits::Commits;
pub(crate) use commits::read_commit;
pub use journal::{Delivery, DeliveryState};
use leadership::Leadership;
use metrics::Metrics;
use parking_lot::Mutex;
use reload::Loaded;
use tokio::sync::{Semaphore, watch};

use crate::decide::{History, decide};
use crate::message::{Destination, SubjectId};
use crate::offline::{Trial, trial};
use crate::record::Record;
use crate::settings::Problem;
use crate::subject::{Subject, Transition};

#[derive(Debug, Clone)]
pub struct NotifierOptions {
    /// How many resources have their triggers evaluated at the same time.
    pub workers: usize,
    /// How long a message is tried before it is given up.
    pub expiry: std::time::Duration,
    /// Whether Applications' own namespaces may hold notification settings.
    pub self_service: bool,
}

impl Default for NotifierOptions {
    fn default() -> Self {
        Self { workers: 4, expiry: std::time::Duration::from_hours(24), self_service: false }
    }
}

#[derive(Clone)]
pub struct Notifier(Arc<Shared>);

struct Shared {
    hub: Hub,
    options: NotifierOptions,
    loaded: watch::Sender<Arc<Loaded>>,
    commits: Commits,
    workers: Semaphore,
    metrics: Metrics,
    /// Alive while this replica is the one that notifies.
    leadership: Arc<Mutex<Weak<Leadership>>>,
}

impl Notifier {
    pub fn new(hub: Hub, sources: Sources, options: NotifierOptions) -> Self {
        let leadership = Arc::default();
        Self(Arc::new(Shared {
            loaded: watch::Sender::new(Arc::new(Loaded::new(hub.config()))),
            commits: Commits::new(sources),
            workers: Semaphore::new(options.workers.max(1)),
            metrics: Metrics::register(hub.metrics(), Arc::clone(&leadership)),
            hub,
            options,
            leadership,
        }))
    }

    pub async fn run(self) {
        tokio::join!(reload::follow_settings(&self.0), self.serve_while_owner());
    }

    /// One replica does all notifying. Each has every Application in memory anyway, and order,
    /// rate limits, digests and threads all need one place that sees a destination's messages.
    async fn serve_while_owner(&self) {
        loop {
            self.0.until_owner(true).await;
            tokio::select! {
                () = Leadership::serve(Arc::clone(&self.0)) => {}
                () = self.0.until_owner(false) => tracing::info!("this replica no longer sends notifications"),
            }
        }
    }

    /// Messages that wait, and the last ones that were sent or given up. Newest first.
    pub async fn deliveries(&self) -> Result<Vec<Delivery>, ApiError> {
        let serving = self.0.leadership.lock().upgrade();
        Ok(match serving {
            Some(leadership) => leadership.deliveries(),
            None => Leadership::load(Arc::clone(&self.0)).await?.deliveries(),
        })
    }

    /// The names of the services, the templates and the triggers.
    pub fn names(&self) -> [Vec<String>; 3] {
        self.0.loaded().settings.names()
    }

    /// What would be sent if this replica began to notify now: the subject, trigger and destination of each.
    pub async fn due_now(&self) -> Vec<(SubjectId, String, Destination)> {
        let (hub, mut due) = (&self.0.hub, Vec::new());
        let loaded = Arc::new(Loaded::new(hub.config()));
        let apps = hub.applications().list().into_iter().map(Subject::Application);
        let subjects: Vec<_> =
            apps.chain(hub.application_sets().list().into_iter().map(Subject::Set)).collect();

        for subject in subjects.into_iter().filter(|_| loaded.settings.is_configured()) {
            let project = hub.projects().get(&ObjectName::new(hub.namespace(), subject.project()));
            let record = Record::read(&subject.metadata().annotations);
            let (history, loaded) = (
                History {
                    transitions: vec![Transition::at_rest(subject.clone())],
                    project,
                    record,
                },
                loaded.clone(),
            );

            let decision = self
                .0
                .evaluate(
                    || vec![subject.to_value()],
                    move |facts: &_| decide(&loaded.settings, &history, facts),
                )
                .await;
            due.extend(
                decision
                    .unwrap_or_default()
                    .due
                    .into_iter()
                    .map(|entry| (entry.subject, entry.trigger, entry.to)),
            );
        }
        due
    }

    /// What is wrong with the notification settings in force.
    pub fn problems(&self) -> Vec<Problem> {
        self.0.loaded().settings.problems.clone()
    }

    /// Tries a Rhai condition and a Tera text on an Application. They see no secret, and nothing
    /// is sent. Tera has no limit on memory, so this is for administrators.
    pub async fn playground(&self, app: &Application, when: &str, template: &str) -> Trial {
        let (loaded, object) = (self.0.loaded(), app.to_value());
        let (when, template, subject) = (when.to_owned(), template.to_owned(), object.clone());
        let project =
            self.0.hub.project(app.spec.project_name()).map(|it| it.to_value()).unwrap_or_default();
        let attempt = move |_: &_| trial(&loaded.settings, &subject, &project, &when, &template);
        let tried = self.0.evaluate(|| vec![object.clone()], attempt).await;

        tried.unwrap_or_else(|error| Trial {
            fired: Err(error.to_string()),
            message: Err(error.to_string()),
        })
    }
}

impl Shared {
    fn loaded(&self) -> Arc<Loaded> {
        Arc::clone(&self.loaded.borrow())
    }

    async fn until_owner(&self, wanted: bool) {
        let (ownership, claim) = (self.hub.ownership(), Claim::Duty("notifications".to_owned()));
        let mut changes = ownership.changes();
        while ownership.owns(&claim) != wanted {
            if changes.changed().await.is_err() {
                std::future::pending::<()>().await;
            }
        }
    }
}
