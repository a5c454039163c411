//! A gated set's releases: how far they are, and what people ask of them.

use std::sync::Arc;
use std::time::Duration;

use argosy_cluster::{Patch, WriteOptions};
use argosy_model::names::annotation::ROLLOUT;
use argosy_model::{LaneStatus, RolloutRequest, RolloutVerb, SetRollout, StepPhase, StepStatus};
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::api::Call;
use crate::error::{CallError, Code, Outcome};
use crate::messages::{
    ApplicationSetQuery, Empty, LaneReport, RolloutCommand, RolloutReport, StepReport,
};

/// Whoever watches the clusters may be a moment ahead of the rollout.
const PATIENCE: Duration = Duration::from_secs(3);
const NOT_TAKEN_UP: &str =
    "the operator has not taken it up yet; it must run, and have the CRDs of argosy.dev";

fn stored(call: &Call) -> Outcome<Option<Arc<SetRollout>>> {
    let set = &call.application_set()?.metadata;
    if !set.annotations.contains_key(ROLLOUT) {
        return Err(
            Code::FailedPrecondition.because(format!("{} has no annotation {ROLLOUT}", set.name))
        );
    }
    Ok(call.hub().gates().rollouts.get(&set.object_name()))
}

pub fn get(call: &Call, _: &ApplicationSetQuery) -> Outcome<RolloutReport> {
    let Some(rollout) = stored(call)? else {
        return Ok(RolloutReport { error: NOT_TAKEN_UP.into(), ..RolloutReport::default() });
    };

    let lane = |lane: &LaneStatus| {
        // The last step is for members that no other selects.
        let shown = lane
            .steps
            .len()
            .saturating_sub(usize::from(lane.steps.last().is_some_and(|it| it.members == 0)));
        let steps = lane.steps.iter().take(shown).map(step_report).collect();
        LaneReport {
            name: lane.name.clone(),
            paused: lane.paused,
            problem: lane.problem.clone(),
            steps,
        }
    };
    let status = &rollout.status;
    Ok(RolloutReport {
        error: status.error.clone(),
        warning: status.warning.clone(),
        lanes: status.lanes.iter().map(lane).collect(),
    })
}

fn step_report(step: &StepStatus) -> StepReport {
    StepReport {
        name: step.name.clone(),
        phase: step.phase.to_string(),
        revision: step.revision.clone(),
        waits_for: step.waits_for.clone(),
        since: step.since,
        until: step.until,
        members: step.members,
        done: step.done,
        token: step.awaits.clone(),
    }
}

pub async fn ask(call: Call, verb: RolloutVerb, command: RolloutCommand) -> Outcome<Empty> {
    let started = Instant::now();
    let tokens = loop {
        let rollout = stored(&call)?.ok_or_else(|| Code::FailedPrecondition.because(NOT_TAKEN_UP));
        match rollout.and_then(|rollout| check(&rollout, verb, &command)) {
            Err(_) if started.elapsed() < PATIENCE => sleep(PATIENCE / 30).await,
            outcome => break outcome?,
        }
    };

    let (set, requested_by) = (call.application_set()?, call.caller.username.clone());
    let lane = command.lane.as_ref().map(|lane| format!(" in lane {lane}")).unwrap_or_default();
    let key = chrono::Utc::now().timestamp_micros().to_string();
    let patch = json!({"requests": {key: RolloutRequest { verb, lane: command.lane, tokens, requested_by }}});

    call.hub()
        .gates()
        .rollouts
        .patch(&set.metadata.object_name(), Patch::Merge(&patch), &WriteOptions::default())
        .await?;
    call.record(
        &**set,
        "RolloutRequested",
        &format!("asked to {} the release{lane}", verb.as_str().to_lowercase()),
    );
    Ok(Empty {})
}

/// Refuses what would do nothing. Returns the tokens that an approval covers.
fn check(
    rollout: &SetRollout,
    verb: RolloutVerb,
    command: &RolloutCommand,
) -> Outcome<Vec<String>> {
    let lanes: Vec<_> = rollout
        .status
        .lanes
        .iter()
        .filter(|it| command.lane.as_ref().is_none_or(|name| *name == it.name))
        .collect();
    if let Some(name) = command.lane.as_ref().filter(|_| lanes.is_empty()) {
        return Err(CallError::not_found("lane", name));
    }

    let steps = || lanes.iter().flat_map(|lane| &lane.steps);
    let awaited = steps().map(|step| step.awaits.clone()).filter(|it| !it.is_empty());
    let tokens: Vec<_> = awaited
        .filter(|it| {
            verb == RolloutVerb::Approve && (command.token.is_empty() || *it == command.token)
        })
        .collect();

    let refusal = match verb {
        RolloutVerb::Approve if tokens.is_empty() && command.token.is_empty() => {
            "no release waits for approval"
        }
        RolloutVerb::Approve if tokens.is_empty() => "the release has changed; look at it again",
        RolloutVerb::Abort if steps().all(|it| it.phase == StepPhase::Done) => {
            "no release is under way"
        }
        RolloutVerb::Retry
            if !steps().any(|it| matches!(it.phase, StepPhase::Halted | StepPhase::RolledBack)) =>
        {
            "no release has failed"
        }
        _ => return Ok(tokens),
    };
    Err(Code::FailedPrecondition.because(refusal))
}
