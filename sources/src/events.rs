//! News about repositories, for the engines.

use std::sync::Arc;

use argosy_model::RepoKey;
use parking_lot::Mutex;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SourceEvent {
    /// The repository's refs moved, or it failed or recovered. Callers already see the new state.
    Changed(RepoKey),
    /// A poll ended: version ranges, remote bases and the like may now give another result.
    Polled,
    /// A webhook told of a change to the repository's pull requests.
    PullRequests(RepoKey),
}

type Subscriber = Arc<dyn Fn(&SourceEvent) + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Events(Arc<Mutex<Vec<Subscriber>>>);

impl Events {
    pub fn subscribe(&self, subscriber: Subscriber) {
        self.0.lock().push(subscriber);
    }

    pub fn send(&self, event: &SourceEvent) {
        let subscribers = self.0.lock().clone();
        for subscriber in subscribers {
            subscriber(event);
        }
    }
}
