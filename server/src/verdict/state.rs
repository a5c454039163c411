//! One word and one sentence for how an Application stands.

use argosy_model::conditions::{DEPENDENCY_WAITING, HELD, SYNC_WAITING};
use argosy_model::sync::SyncRecord;
use argosy_model::{
    Application, HealthStatusCode, OperationPhase, OperationState, ResourceStatus, SyncStatusCode,
};
use serde::Serialize;

use crate::web::view::conditions;

const MAX_REASON_CHARS: usize = 200;

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum State {
    Error,
    SyncFailed,
    Degraded,
    OutOfSync,
    Missing,
    Deleting,
    Syncing,
    Progressing,
    Unknown,
    Suspended,
    Healthy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Failing,
    Behind,
    Changing,
    Unknown,
    Settled,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tally {
    pub failing: usize,
    pub behind: usize,
    pub changing: usize,
    pub unknown: usize,
    pub settled: usize,
    pub total: usize,
}

impl State {
    pub fn of(app: &Application) -> Self {
        let (sync, health) = (app.status.sync.status, app.status.health.status);

        match (sync, health) {
            _ if !is_operating(app) && failure(app).is_some() => Self::SyncFailed,
            _ if conditions::first_error(app).is_some() => Self::Error,
            _ if app.metadata.deletion_timestamp.is_some() => Self::Deleting,
            _ if is_operating(app) => Self::Syncing,
            (_, HealthStatusCode::Degraded) => Self::Degraded,
            (SyncStatusCode::OutOfSync, _) => Self::OutOfSync,
            (SyncStatusCode::Unknown, _) | (_, HealthStatusCode::Unknown) => Self::Unknown,
            (_, HealthStatusCode::Missing) => Self::Missing,
            (_, HealthStatusCode::Progressing) => Self::Progressing,
            (_, HealthStatusCode::Suspended) => Self::Suspended,
            (_, HealthStatusCode::Healthy) => Self::Healthy,
        }
    }

    pub(crate) fn group(self) -> Group {
        match self {
            Self::Error | Self::SyncFailed | Self::Degraded => Group::Failing,
            Self::OutOfSync | Self::Missing => Group::Behind,
            Self::Deleting | Self::Syncing | Self::Progressing => Group::Changing,
            Self::Unknown => Group::Unknown,
            Self::Suspended | Self::Healthy => Group::Settled,
        }
    }

    /// Why `app` is in this state. Empty if all is well.
    pub fn reason(self, app: &Application) -> String {
        let last = app.status.operation_state.as_deref();
        let reason = match self {
            Self::Error => {
                conditions::first_error(app).map(conditions::sentence).unwrap_or_default()
            }
            Self::SyncFailed => {
                format!("The last sync failed: {}", failure(app).unwrap_or_default())
            }
            Self::Syncing => {
                match last.filter(|last| !last.phase.is_finished() && !last.message.is_empty()) {
                    Some(running) => {
                        format!("Syncing: {}", with_hooks(running, &[OperationPhase::Running]))
                    }
                    None => "A sync has been requested".to_owned(),
                }
            }
            Self::Deleting => "It is being deleted".to_owned(),
            Self::OutOfSync => {
                let waiting = app.status.conditions.iter().find(|it| {
                    [SYNC_WAITING, DEPENDENCY_WAITING, HELD].contains(&it.kind.as_str())
                });
                waiting.map_or_else(|| drift(app), |it| format!("{}: {}", drift(app), it.message))
            }
            Self::Unknown if app.status.sync.status == SyncStatusCode::Unknown => {
                "It has not been compared yet".to_owned()
            }
            Self::Degraded
            | Self::Missing
            | Self::Progressing
            | Self::Suspended
            | Self::Unknown => problem_of(app),
            Self::Healthy => String::new(),
        };
        shortened(reason)
    }
}

impl Group {
    pub fn as_str(self) -> &'static str {
        ["failing", "behind", "changing", "unknown", "settled"][self as usize]
    }
}

impl FromIterator<State> for Tally {
    fn from_iter<I: IntoIterator<Item = State>>(states: I) -> Self {
        let mut tally = Self::default();
        for state in states {
            tally.total += 1;
            *match state.group() {
                Group::Failing => &mut tally.failing,
                Group::Behind => &mut tally.behind,
                Group::Changing => &mut tally.changing,
                Group::Unknown => &mut tally.unknown,
                Group::Settled => &mut tally.settled,
            } += 1;
        }

        tally
    }
}

pub fn is_operating(app: &Application) -> bool {
    app.operation.is_some()
        || app.status.operation_state.as_ref().is_some_and(|state| !state.phase.is_finished())
}

/// Why the last real sync failed, for as long as that matters. A hook can fail a sync that leaves
/// every resource Synced, and a dry run says nothing of the sync before it.
fn failure(app: &Application) -> Option<String> {
    const FAILED: [OperationPhase; 2] = [OperationPhase::Failed, OperationPhase::Error];

    let last = app.status.operation_state.as_deref()?;
    let record = SyncRecord::of(app);
    let attempt = record.as_ref().and_then(|record| record.attempt.as_ref());
    let is_current =
        record.as_ref().zip(attempt).is_none_or(|(record, it)| it.content == record.compared);

    if last.operation.sync.as_ref().is_some_and(|sync| sync.dry_run) {
        return attempt?.failure.clone().filter(|_| is_current);
    }

    let matters = app.status.sync.status != SyncStatusCode::Synced
        || (is_current && hooks_in(last, &FAILED).next().is_some());
    (matters && FAILED.contains(&last.phase)).then(|| with_hooks(last, &FAILED))
}

fn hooks_in<'a>(
    state: &'a OperationState,
    phases: &'a [OperationPhase],
) -> impl Iterator<Item = &'a argosy_model::ResourceResult> {
    let results = state.sync_result.iter().flat_map(|result| &result.resources);
    results.filter(|it| {
        !it.hook_type.is_empty() && it.hook_phase.is_some_and(|phase| phases.contains(&phase))
    })
}

/// The operation's message, and the hooks in these phases that it does not name.
fn with_hooks(state: &OperationState, phases: &[OperationPhase]) -> String {
    let unnamed = hooks_in(state, phases).filter(|hook| !state.message.contains(&hook.name));
    let names =
        unnamed.map(|hook| format!("({} hook {} {})", hook.hook_type, hook.kind, hook.name));
    [state.message.clone()].into_iter().chain(names).collect::<Vec<_>>().join(" ")
}

fn drift(app: &Application) -> String {
    let differs = |resource: &&ResourceStatus| resource.status == Some(SyncStatusCode::OutOfSync);
    let mut differing = app.status.resources.iter().filter(differs);
    match (differing.next(), differing.count()) {
        (None, _) => "It differs from its source".to_owned(),
        (Some(one), 0) if one.requires_pruning => {
            format!("{} {} waits to be pruned", one.kind, one.name)
        }
        (Some(one), 0) => format!("{} {} differs from the source", one.kind, one.name),
        (Some(first), others) => {
            format!("{} {} and {others} more differ from the source", first.kind, first.name)
        }
    }
}

/// Names the resource that gives the Application its health.
fn problem_of(app: &Application) -> String {
    let status = app.status.health.status;
    let word = if status == HealthStatusCode::Unknown {
        "of unknown health".to_owned()
    } else {
        status.as_str().to_lowercase()
    };

    let culprit = app.status.resources.iter().find_map(|resource| {
        let health = resource.health.as_ref().filter(|health| health.status == status)?;
        Some((format!("{} {}", resource.kind, resource.name), &health.message))
    });

    match culprit.unwrap_or_else(|| ("It".to_owned(), &app.status.health.message)) {
        (subject, message) if message.is_empty() => format!("{subject} is {word}"),
        (subject, message) => format!("{subject} is {word}: {message}"),
    }
}

fn shortened(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(MAX_REASON_CHARS) {
        text.truncate(end);
        text.push('…');
    }
    text
}
