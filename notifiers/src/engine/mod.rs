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
use argosy_model::{Application, Resource};
use argosy_sources::Sources;
use commits::Commits;
pub(crate) use commits::read_commit;
pub use journal::{Delivery, DeliveryState};
use leadership::Leadership;
use metrics::Metrics;
use parking_lot::Mutex;
use reload::Loaded;
use tokio::sync::{Semaphore, watch};

use crate::offline::{Trial, trial};
use crate::settings::Problem;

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

    /// What is wrong with the notification settings in force.
    pub fn problems(&self) -> Vec<Problem> {
        self.0.loaded().settings.problems.clone()
    }

    /// Tries a Rhai condition and a Tera text on an Application. They see no secret, and nothing
    /// is sent. Tera has no limit on memory, so this is for administrators.
    pub async fn playground(&self, app: &Application, when: &str, template: &str) -> Trial {
        let (loaded, object) = (self.0.loaded(), app.to_value());
        let (when, template, subject) = (when.to_owned(), template.to_owned(), object.clone());
        let attempt = move |_: &_| trial(&loaded.settings, &subject, &when, &template);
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
