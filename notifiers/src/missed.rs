//! Operations that ended unseen: while the notifier moved to another replica, or a watch was down.
//!
//! The Application lists its recent operations by serial number, and the notifier writes beside its
//! record up to which of them that record reaches. Those after it are shown to the triggers again.

use std::sync::Arc;

use argosy_model::names::annotation::NOTIFIED_THROUGH;
use argosy_model::sync::EndedOperation;
use argosy_model::{Application, OperationPhase, OperationState, ReleaseEvent};

use crate::subject::{Subject, Transition};

fn recent(subject: &Subject) -> Vec<EndedOperation> {
    match subject {
        Subject::Application(app) => EndedOperation::all_of(app),
        Subject::Set(_) | Subject::Release(..) => Vec::new(),
    }
}

pub(crate) fn last_serial(subject: &Subject) -> Option<u64> {
    recent(subject).last().map(|ended| ended.serial)
}

/// The transitions, with those that were missed before each. `is_first` says that this notifier
/// has not looked at the subject yet.
pub(crate) fn with_missed(transitions: Vec<Transition>, is_first: bool) -> Vec<Transition> {
    let Some(first) = transitions.first() else { return transitions };
    let seen = if is_first {
        first.current.metadata().annotation(NOTIFIED_THROUGH).and_then(|text| text.parse().ok())
    } else {
        first.previous.as_ref().and_then(last_serial)
    };

    let (mut seen, mut all) = (seen.unwrap_or(0), Vec::new());
    for mut transition in transitions {
        let mut unseen = recent(&transition.current);
        unseen.retain(|ended| ended.serial > seen);
        seen = unseen.last().map_or(seen, |last| last.serial);

        if let Subject::Application(app) = &transition.current {
            let was_watched = transition.finishes_operation() && unseen.len() == 1;
            for state in states(app, &unseen, was_watched) {
                let previous = transition.previous.replace(state.clone());
                all.push(Transition { previous, current: state });
            }
        }
        all.push(transition);
    }
    all
}

/// One transition for each event of a set's releases that its record does not reach yet.
pub(crate) fn of_releases(subject: &Subject, events: &[ReleaseEvent]) -> Vec<Transition> {
    let Subject::Set(set) = subject else { return Vec::new() };
    let seen =
        set.metadata.annotation(NOTIFIED_THROUGH).and_then(|text| text.parse().ok()).unwrap_or(0);

    let unseen = events.iter().filter(|event| event.id > seen);
    unseen
        .map(|event| Transition::at_rest(Subject::Release(set.clone(), Arc::new(event.clone()))))
        .collect()
}

/// The Application as it was while each operation ran and when it ended, up to its present state.
fn states(app: &Application, unseen: &[EndedOperation], was_watched: bool) -> Vec<Subject> {
    let mut states = Vec::new();
    for ended in unseen {
        let present = app.status.operation_state.as_deref().filter(|state| ended.is(state));
        if present.is_some() && was_watched {
            continue;
        }

        let state = present.unwrap_or(&ended.state);
        let running =
            OperationState { phase: OperationPhase::Running, finished_at: None, ..state.clone() };
        states.push(as_it_was(app, ended, running));
        states.extend(present.is_none().then(|| as_it_was(app, ended, state.clone())));
    }
    states
}

fn as_it_was(app: &Application, ended: &EndedOperation, state: OperationState) -> Subject {
    let mut app = app.clone();
    let status = &mut app.status;

    if let Some(result) = &state.sync_result {
        (status.sync.revision, status.sync.revisions) =
            (result.revision.clone(), result.revisions.clone());
    }
    (status.sync.status, status.health) = (ended.sync, ended.health.clone());
    app.operation = (!state.phase.is_finished()).then(|| Box::new(state.operation.clone()));
    status.operation_state = Some(Box::new(state));
    Subject::Application(Arc::new(app))
}

#[cfg(test)]
mod tests {
    use argosy_model::Time;
    use argosy_model::names::annotation::RECENT_OPERATIONS;
    use serde_json::json;

    use super::*;

    /// An Application after these operations, of which the notifier has recorded `notified`.
    fn after(phases: &[OperationPhase], notified: u64) -> Subject {
        let mut app = Application::default();
        for (number, phase) in phases.iter().enumerate() {
            let (message, finished_at) = (number.to_string(), Some(Time::now()));
            let state =
                OperationState { phase: *phase, message, finished_at, ..Default::default() };
            let mut status = app.status.clone();
            status.operation_state = Some(Box::new(state));

            if let Some(list) = EndedOperation::list_for(&app, &status, Time::now()) {
                app.metadata.annotations.insert(RECENT_OPERATIONS.into(), json!(list).to_string());
            }
            app.status = status;
        }
        app.metadata.annotations.insert(NOTIFIED_THROUGH.into(), notified.to_string());
        Subject::Application(Arc::new(app))
    }

    fn phases(transition: Transition, is_first: bool) -> String {
        let phase =
            |it: &Transition| it.current.to_value()["status"]["operationState"]["phase"].take();
        let all: Vec<_> = with_missed(vec![transition], is_first).iter().map(phase).collect();
        all.iter().filter_map(|phase| phase.as_str()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_new_notifier_sees_what_ended_after_the_last_record() {
        use OperationPhase::{Failed, Running, Succeeded};

        for (history, notified, expected) in [
            (&[Succeeded, Failed, Succeeded][..], 1, "Running Failed Running Succeeded"),
            (&[Succeeded, Failed, Running], 1, "Running Failed Running"),
            (&[Succeeded, Failed, Succeeded], 3, "Succeeded"),
        ] {
            let at_rest = || Transition::at_rest(after(history, notified));
            assert_eq!(phases(at_rest(), true), expected);
            assert_eq!(phases(at_rest(), false), history[2].as_str());
        }
    }

    #[test]
    fn a_gap_in_the_watch_is_filled_and_an_unbroken_watch_is_left_alone() {
        use OperationPhase::{Failed, Running, Succeeded};

        let change = |from: &[_], to: &[_]| {
            phases(Transition { previous: Some(after(from, 0)), current: after(to, 0) }, false)
        };
        assert_eq!(change(&[Succeeded, Running], &[Succeeded, Failed]), "Failed");
        assert_eq!(change(&[Running], &[Failed, Succeeded]), "Running Failed Running Succeeded");
    }
}
