//! Changes that triggers have yet to see.

use std::collections::HashMap;

use argosy_cluster::WorkQueue;
use parking_lot::Mutex;
use serde_json::Value;

use crate::message::SubjectId;
use crate::record::RECORD_ANNOTATION;
use crate::subject::{Subject, Transition};

/// Beyond this many changes of one resource, those that finish no operation are passed over.
const MAX_BACKLOG: usize = 32;

#[derive(Default)]
pub(super) struct Backlog {
    pub transitions: Vec<Transition>,
    /// The last transition is the resource's end.
    pub gone: bool,
}

pub(super) struct Inbox {
    pub queue: WorkQueue<SubjectId>,
    backlogs: Mutex<HashMap<SubjectId, Backlog>>,
    /// Records that are being written, whose echo is no news.
    recording: Mutex<HashMap<SubjectId, Value>>,
}

impl Inbox {
    pub fn new() -> Self {
        Self { queue: WorkQueue::new(), backlogs: Mutex::default(), recording: Mutex::default() }
    }

    pub fn changed(&self, previous: Option<Subject>, current: Subject) {
        if !previous.as_ref().is_some_and(|previous| self.is_echo(previous, &current)) {
            self.push(Transition { previous, current }, false);
        }
    }

    pub fn deleted(&self, last: Subject) {
        self.push(Transition { previous: Some(last.clone()), current: last.being_deleted() }, true);
    }

    fn is_echo(&self, previous: &Subject, current: &Subject) -> bool {
        let record = current.metadata().annotations.get(RECORD_ANNOTATION).map(String::as_str);
        let expected =
            self.recording.lock().get(&current.id()).is_some_and(|ours| ours.as_str() == record);
        expected && previous.differs_only_in_record(current)
    }

    fn push(&self, transition: Transition, gone: bool) {
        let id = transition.current.id();
        let mut backlogs = self.backlogs.lock();
        let backlog = backlogs.entry(id.clone()).or_default();
        if backlog.transitions.len() >= MAX_BACKLOG {
            let passing =
                backlog.transitions.iter().position(|change| !change.finishes_operation());
            backlog.transitions.remove(passing.unwrap_or(0));
        }

        backlog.transitions.push(transition);
        backlog.gone = gone;
        drop(backlogs);
        self.queue.add(id);
    }

    /// Of a resource that is no longer there, nothing is handed out before its end has come in.
    pub fn take(&self, id: &SubjectId, exists: bool) -> Backlog {
        let mut backlogs = self.backlogs.lock();
        if exists || backlogs.get(id).is_some_and(|backlog| backlog.gone) {
            return backlogs.remove(id).unwrap_or_default();
        }
        Backlog::default()
    }

    pub fn forget(&self, id: &SubjectId) {
        self.backlogs.lock().remove(id);
    }

    pub async fn while_recording<T>(
        &self,
        id: &SubjectId,
        record: Value,
        write: impl Future<Output = T>,
    ) -> T {
        self.recording.lock().insert(id.clone(), record);
        let written = write.await;
        self.recording.lock().remove(id);
        written
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::app;

    #[test]
    fn a_long_backlog_keeps_every_finished_operation() {
        let state = |phase| app(json!({"status": {"operationState": {"phase": phase}}}));
        let (inbox, running) = (Inbox::new(), state("Running"));
        inbox.changed(Some(running.clone()), state("Failed"));
        for _ in 0..100 {
            inbox.changed(Some(running.clone()), running.clone());
        }

        let backlog = inbox.take(&running.id(), true).transitions;
        assert_eq!(backlog.len(), MAX_BACKLOG);
        assert!(backlog[0].finishes_operation());
    }

    #[tokio::test]
    async fn our_own_record_is_no_news_but_its_removal_is() {
        let inbox = Inbox::new();
        let (bare, recorded) =
            (app(json!({})), app(json!({"metadata": {"annotations": {RECORD_ANNOTATION: "{}"}}})));
        let echo = async { inbox.changed(Some(bare.clone()), recorded.clone()) };
        inbox.while_recording(&bare.id(), json!("{}"), echo).await;
        assert!(inbox.take(&bare.id(), true).transitions.is_empty());

        inbox.changed(Some(recorded), bare.clone());
        assert_eq!(inbox.take(&bare.id(), true).transitions.len(), 1);
    }
}
