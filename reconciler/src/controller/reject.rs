//! An Application that cannot be acted for: it has no usable project or cluster, or no room.

use std::time::Duration;

use argosy_model::{Application, ObjectName, OperationPhase, OperationState, Time};
use chrono::Utc;

use super::memory::Memory;
use super::pass::{status_of, until};
use super::{Engine, Problem, observe};
use crate::status::{Findings, OperationChange, Update, WriteError, shorten};
use crate::sync::operation::{self, Outcome};

pub(super) async fn reject(
    engine: &Engine,
    app: &Application,
    memory: &mut Memory,
    problem: &Problem,
) -> Result<Option<Duration>, WriteError> {
    let findings = Findings::unknown(&app.status, problem.condition());
    *memory = Memory { disagreement: memory.disagreement.take(), ..Memory::default() };
    if engine.options.observe {
        return Ok(observe::report(engine, app, None, &findings, &mut memory.disagreement));
    }

    let mut update =
        Update { refreshed: true, ..Update::of(status_of(engine, app, None, &findings)) };
    let (timeout, mut again) = (engine.options.sync_timeout, None);
    if let Some(mut state) = operation::current(app, Time::now()) {
        report_blocked(&mut state, app, problem, timeout);
        if state.phase.is_finished() {
            update.operation = OperationChange::Clear;
        } else {
            again = operation::deadline(&state, timeout).map(until);
        }
        update.status.operation_state = Some(Box::new(state));
    }

    engine.writer().write(app, &update).await.map(|_| again)
}

/// Lets the operation wait for the problem to pass, or ends it.
fn report_blocked(
    state: &mut OperationState,
    app: &Application,
    problem: &Problem,
    timeout: Option<Duration>,
) {
    if let Some(reason) = operation::reason_to_stop(state, app, timeout, Utc::now()) {
        return operation::conclude(state, Outcome::Terminated(reason), Time::now());
    }

    state.message = shorten(problem.to_string());
    if !(problem.is_doubt() && operation::outlasts_doubt(state)) {
        (state.phase, state.finished_at) = (OperationPhase::Error, Some(Time::now()));
    }
}

/// Says so in what little can be stored. Nothing is applied that the status does not list.
pub(super) async fn too_large(
    engine: &Engine,
    name: &ObjectName,
    memory: &mut Memory,
) -> Result<Option<Duration>, WriteError> {
    let app = engine.hub.applications().get(name).ok_or(WriteError::Outdated)?;
    reject(engine, &app, memory, &Problem::Invalid(WriteError::TooLarge.to_string())).await
}
