//! `syncResult.resources`: what has become of each task of the current attempt.

use std::collections::HashMap;

use argosy_model::{ObjectKey, OperationPhase, ResourceResult, ResultCode};

use super::tasks::{Action, Task};
use crate::compare::images;
use crate::object::Object;
use crate::status::shorten;

/// The message of an object that needed no change.
pub const UNCHANGED: &str = "unchanged";

#[derive(Default)]
pub struct TaskResults {
    results: Vec<ResourceResult>,
    positions: HashMap<(ObjectKey, String), usize>,
}

/// What one task came to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub code: ResultCode,
    pub phase: OperationPhase,
    pub message: String,
}

impl Entry {
    /// Written, and not yet known to be healthy.
    pub fn applied(message: impl Into<String>) -> Self {
        Self { code: ResultCode::Synced, phase: OperationPhase::Running, message: message.into() }
    }

    pub fn done(code: ResultCode, message: impl Into<String>) -> Self {
        Self { code, phase: OperationPhase::Succeeded, message: message.into() }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self {
            code: ResultCode::SyncFailed,
            phase: OperationPhase::Failed,
            message: message.into(),
        }
    }
}

impl TaskResults {
    pub fn new(results: Vec<ResourceResult>) -> Self {
        let places = results.iter().map(|result| (result.key(), result.sync_phase.clone()));
        Self { positions: places.zip(0..).collect(), results }
    }

    pub fn into_results(self) -> Vec<ResourceResult> {
        self.results
    }

    pub fn is_empty(&self) -> bool {
        self.results.is_empty()
    }

    pub fn result(&self, task: &Task<'_>) -> Option<&ResourceResult> {
        self.results.get(*self.positions.get(&place(task))?)
    }

    /// None if the task has yet to run.
    pub fn phase(&self, task: &Task<'_>) -> Option<OperationPhase> {
        self.result(task)?.hook_phase
    }

    pub fn record(&mut self, task: &Task<'_>, entry: Entry) {
        let ObjectKey { group, kind, namespace, name } = task.key().clone();
        let phase = task.stage.phase.as_str();
        let result = ResourceResult {
            group,
            version: task.manifest.body.version().to_owned(),
            kind,
            namespace,
            name,
            status: Some(entry.code),
            message: shorten(entry.message),
            hook_type: if task.action == Action::Hook { phase.to_owned() } else { String::new() },
            hook_phase: Some(entry.phase),
            sync_phase: phase.to_owned(),
            images: if task.action == Action::Prune {
                Vec::new()
            } else {
                images(&task.manifest.body)
            },
        };

        let position = *self.positions.entry(place(task)).or_insert(self.results.len());
        match self.results.get_mut(position) {
            Some(earlier) => *earlier = result,
            None => self.results.push(result),
        }
    }

    pub fn failures(&self) -> impl Iterator<Item = &ResourceResult> {
        let failed = |phase| matches!(phase, OperationPhase::Failed | OperationPhase::Error);
        self.results.iter().filter(move |result| result.hook_phase.is_some_and(failed))
    }
}

fn place(task: &Task<'_>) -> (ObjectKey, String) {
    (task.key().clone(), task.stage.phase.as_str().to_owned())
}
