//! The pure heart of a sync: what has become of its tasks, and what may happen next.

use std::time::{Duration, Instant};

use argosy_model::{HealthStatusCode, OperationPhase, ResultCode};

use super::operation::Outcome;
use super::task_results::{Entry, TaskResults};
use super::tasks::{Action, Task};
use crate::compare::{Comparison, Generation, Present};
use crate::desired::Phase;

/// How long a custom resource that reports no generation gets to show that we changed it.
pub const STATUS_GRACE: Duration = Duration::from_secs(2);
const FAILURES_NAMED: usize = 3;

pub enum NextAction<'a> {
    Run(Vec<&'a Task<'a>>),
    Wait(String),
    Finish(Outcome),
}

/// Records the tasks that have become healthy or failed. Returns whether a hook is among them.
pub fn observe(
    tasks: &[Task<'_>],
    task_results: &mut TaskResults,
    comparison: &Comparison<'_>,
    now: Instant,
) -> bool {
    // Health holds up only what comes after: the last stage's is the Application's business.
    let last =
        tasks.iter().map(|task| task.stage).filter(|stage| stage.phase != Phase::SyncFail).max();
    let mut hook_finished = false;
    for task in tasks {
        let Some(result) = task_results
            .result(task)
            .filter(|result| result.hook_phase == Some(OperationPhase::Running))
        else {
            continue;
        };
        let present = comparison.live.get(task.key());
        let ending = match task.action {
            Action::Hook => hook_ending(present),
            Action::Apply if Some(task.stage) < last => resource_ending(present, now),
            Action::Apply | Action::Prune => None,
        };
        if let Some((phase, message)) = ending {
            let message = if message.is_empty() { result.message.clone() } else { message };
            task_results.record(task, Entry { code: ResultCode::Synced, phase, message });
            hook_finished |= task.action == Action::Hook;
        }
    }

    hook_finished
}

/// How a hook has ended, with its message; none while it runs.
pub fn hook_ending(hook: Option<&Present>) -> Option<(OperationPhase, String)> {
    let deleted = || Some((OperationPhase::Failed, "it was deleted before it finished".to_owned()));
    let Some(Present { object, facts }) = hook else { return deleted() };
    let Some(health) = facts.health.as_ref().filter(|_| facts.gates) else {
        return Some((OperationPhase::Succeeded, String::new()));
    };

    match health.status {
        HealthStatusCode::Healthy => Some((OperationPhase::Succeeded, health.message.clone())),
        HealthStatusCode::Degraded | HealthStatusCode::Unknown => {
            Some((OperationPhase::Failed, health.message.clone()))
        }
        _ if object.deleting => deleted(),
        _ => None,
    }
}

fn resource_ending(resource: Option<&Present>, now: Instant) -> Option<(OperationPhase, String)> {
    let gating = resource.and_then(|present| {
        Some((present, present.facts.health.as_ref().filter(|_| present.facts.gates)?))
    });
    let Some((present, health)) = gating else {
        return Some((OperationPhase::Succeeded, String::new()));
    };

    match health.status {
        _ if present.facts.generation == Generation::Lagging || is_in_grace(present, now) => None,
        HealthStatusCode::Healthy => Some((OperationPhase::Succeeded, String::new())),
        HealthStatusCode::Degraded => {
            Some((OperationPhase::Failed, format!("it is Degraded: {}", health.message)))
        }
        _ => None,
    }
}

/// Whether the object's status may well predate our write, though it cannot say so.
pub fn is_in_grace(present: &Present, now: Instant) -> bool {
    present.facts.gates
        && present.facts.generation == Generation::Unreported
        && present.object.written_at.is_some_and(|written| now < written + STATUS_GRACE)
}

pub fn next<'a>(tasks: &'a [Task<'a>], task_results: &TaskResults) -> NextAction<'a> {
    let failed = task_results.failures().next().is_some();
    let mut pending = tasks
        .iter()
        .filter(|task| {
            (task.stage.phase == Phase::SyncFail) == failed && task_results.phase(task).is_none()
        })
        .peekable();

    let stage = pending.peek().map(|task| task.stage);
    let mut earlier = tasks.iter().filter(|task| stage.is_none_or(|stage| task.stage < stage));
    let holds_up_stages = stage.is_some() && !failed;
    let obstacle = earlier.find_map(|task| {
        let result = task_results.result(task)?;
        let running = result.hook_phase == Some(OperationPhase::Running);
        match task.action {
            Action::Hook if running => Some(format!("waiting for hook {} to finish", task.key())),
            Action::Apply if running && holds_up_stages => {
                Some(format!("waiting for {} to be healthy", task.key()))
            }
            // A pruned object is a task for as long as it exists.
            Action::Prune if result.status == Some(ResultCode::Pruned) && holds_up_stages => {
                Some(format!("waiting for {} to be deleted", task.key()))
            }
            _ => None,
        }
    });

    match (obstacle, stage) {
        (Some(reason), _) => NextAction::Wait(reason),
        (None, Some(stage)) => {
            NextAction::Run(pending.take_while(|task| task.stage == stage).collect())
        }
        (None, None) => NextAction::Finish(outcome(task_results)),
    }
}

pub fn outcome(task_results: &TaskResults) -> Outcome {
    let count = task_results.failures().count();
    let mut named: Vec<String> = task_results
        .failures()
        .take(FAILURES_NAMED)
        .map(|result| format!("{}: {}", result.key(), result.message))
        .collect();

    if count > FAILURES_NAMED {
        named.push(format!("and {} more", count - FAILURES_NAMED));
    }

    if count == 0 {
        Outcome::Succeeded
    } else {
        Outcome::Failed(format!("could not sync {}", named.join("; ")))
    }
}
