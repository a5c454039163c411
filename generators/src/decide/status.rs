//! A set's status, from how its last pass went and how its Applications are.

use std::sync::Arc;

use argosy_model::{
    Application, ApplicationSetApplicationStatus, ApplicationSetCondition, ApplicationSetStatus,
    GROUP, HealthStatus, HealthStatusCode, Resource, ResourceStatus, RolloutStatus, StepPhase,
    Time, VERSION,
};

use super::{HeldDeletions, guard, rollout::Report};
use crate::{Failure, Stage, error::summary};

pub(crate) struct Observed<'a> {
    pub(crate) failures: &'a [Failure],
    pub(crate) held: Option<&'a HeldDeletions>,
    pub(crate) rollout: Option<Report>,
    /// The conditions of a gated set's releases.
    pub(crate) gate: Vec<ApplicationSetCondition>,
    /// What the set asks for and is not given, though nothing failed.
    pub(crate) warning: Option<&'static str>,
    /// What looks like a mistake in a generator that works.
    pub(crate) generator_warnings: &'a [String],
    /// By name.
    pub(crate) members: &'a [Arc<Application>],
    /// The most entries in either list.
    pub(crate) max_entries: usize,
}

/// Equal to `stored` unless something has changed.
pub(crate) fn next_status(
    stored: &ApplicationSetStatus,
    observed: Observed,
    now: Time,
) -> ApplicationSetStatus {
    let mut conditions = conditions(&observed);
    for condition in &mut conditions {
        let same = stored
            .conditions
            .iter()
            .find(|old| old.kind == condition.kind && old.status == condition.status);
        condition.last_transition_time =
            same.and_then(|old| old.last_transition_time).or(Some(now));
    }

    conditions.sort_by(|a, b| a.kind.cmp(&b.kind));
    let entries = observed.rollout.map(|report| report.entries).unwrap_or_default();
    ApplicationSetStatus {
        health: health(&conditions),
        conditions,
        application_status: dated(entries, &stored.application_status, observed.max_entries, now),
        resources: observed
            .members
            .iter()
            .take(observed.max_entries)
            .map(|app| resource(app))
            .collect(),
        resources_count: observed.members.len().try_into().unwrap_or(i64::MAX),
    }
}

fn condition(kind: &str, holds: bool, reason: &str, message: &str) -> ApplicationSetCondition {
    ApplicationSetCondition {
        kind: kind.to_owned(),
        status: if holds { "True" } else { "False" }.to_owned(),
        reason: reason.to_owned(),
        message: message.to_owned(),
        last_transition_time: None,
    }
}

fn conditions(observed: &Observed) -> Vec<ApplicationSetCondition> {
    let mut conditions = outcome(observed.failures, observed.held.is_some()).to_vec();
    conditions.extend(
        observed
            .held
            .map(|held| condition(guard::CONDITION, true, "TooManyDeletions", &held.message())),
    );

    conditions.extend(
        observed.warning.map(|text| condition("SettingNotHonoured", true, "SwitchedOff", text)),
    );
    conditions.extend_from_slice(&observed.gate);
    if !observed.generator_warnings.is_empty() {
        let message = observed.generator_warnings.join("; ");
        conditions.push(condition("GeneratorWarning", true, "LikelyMistake", &message));
    }

    conditions.extend(observed.rollout.as_ref().map(|report| match report.step {
        Some(step) => {
            let message = format!("Step {step} of the rollout is not finished");
            condition("RolloutProgressing", true, "ApplicationSetModified", &message)
        }
        None => condition(
            "RolloutProgressing",
            false,
            "ApplicationSetRolloutComplete",
            "Every step is healthy",
        ),
    }));
    conditions
}

/// They change seldom, since each change writes the set's whole status.
pub(crate) fn gate_conditions(rollout: Option<&RolloutStatus>) -> Vec<ApplicationSetCondition> {
    let Some(rollout) = rollout else {
        let message =
            "Nothing ships until the rollout is taken up, which needs the CRDs of argosy.dev";
        return vec![condition("RolloutProgressing", true, "NotTakenUp", message)];
    };

    let steps = || rollout.lanes.iter().flat_map(|lane| &lane.steps);
    let failure = steps().find(|it| matches!(it.phase, StepPhase::Halted | StepPhase::RolledBack));
    let failure =
        failure.map(|step| format!("Step {}: {}", step.name, step.waits_for)).unwrap_or_default();
    let progress = if steps().all(|step| step.phase == StepPhase::Done) {
        condition(
            "RolloutProgressing",
            false,
            "ApplicationSetRolloutComplete",
            "Every step has the newest release",
        )
    } else {
        condition(
            "RolloutProgressing",
            true,
            "ApplicationSetModified",
            "A release has not passed every step",
        )
    };

    let raised = [
        ("RolloutError", "NothingShips", &rollout.error),
        ("RolloutWarning", "LikelyMistake", &rollout.warning),
        ("ReleaseFailed", "ReleaseFailed", &failure),
    ];
    let raised = raised.into_iter().filter(|(.., message)| !message.is_empty());
    raised
        .map(|(kind, reason, message)| condition(kind, true, reason, message))
        .chain([progress])
        .collect()
}

fn outcome(failures: &[Failure], held: bool) -> [ApplicationSetCondition; 3] {
    const UP_TO_DATE: &str = "ApplicationSetUpToDate";
    const ALL_WELL: &str = "Every Application is as generated";
    let generated = condition(
        "ParametersGenerated",
        true,
        "ParametersGenerated",
        "Every generator has answered",
    );

    let Some(stage) = failures.iter().map(|failure| failure.stage).min() else {
        let resources = if held {
            condition(
                "ResourcesUpToDate",
                false,
                guard::CONDITION,
                "Deletions are waiting for approval",
            )
        } else {
            condition("ResourcesUpToDate", true, UP_TO_DATE, ALL_WELL)
        };
        return [
            condition("ErrorOccurred", false, UP_TO_DATE, "Nothing has failed"),
            generated,
            resources,
        ];
    };

    let message = summary(failures);
    let reason = match stage {
        Stage::Unavailable | Stage::Generating => "ApplicationGenerationFromParamsError",
        Stage::Rendering => "RenderTemplateParamsError",
        Stage::Validating => "ApplicationValidationError",
        Stage::Writing => "UpdateApplicationError",
    };

    let not = |kind| condition(kind, false, "ErrorOccurred", &message);
    let parameters = if stage <= Stage::Rendering { not("ParametersGenerated") } else { generated };
    [condition("ErrorOccurred", true, reason, &message), parameters, not("ResourcesUpToDate")]
}

fn health(conditions: &[ApplicationSetCondition]) -> HealthStatus {
    let ranking = [
        ("ErrorOccurred", HealthStatusCode::Degraded),
        ("RolloutError", HealthStatusCode::Degraded),
        ("ReleaseFailed", HealthStatusCode::Degraded),
        (guard::CONDITION, HealthStatusCode::Suspended),
        ("RolloutProgressing", HealthStatusCode::Progressing),
        ("ResourcesUpToDate", HealthStatusCode::Healthy),
    ];

    let first_true = ranking.into_iter().find_map(|(kind, code)| {
        let condition = conditions.iter().find(|c| c.kind == kind && c.status == "True")?;
        Some(HealthStatus::new(code, crate::error::shortened(&condition.message, 1000)))
    });
    first_true.unwrap_or_default()
}

fn resource(application: &Application) -> ResourceStatus {
    ResourceStatus {
        group: GROUP.to_owned(),
        version: VERSION.to_owned(),
        kind: Application::KIND.to_owned(),
        namespace: application.metadata.namespace.clone(),
        name: application.metadata.name.clone(),
        status: Some(application.status.sync.status),
        health: Some(HealthStatus::new(application.status.health.status, "")),
        ..ResourceStatus::default()
    }
}

/// Where not all entries fit, those that a rollout waits for are the ones to show.
fn dated(
    mut entries: Vec<ApplicationSetApplicationStatus>,
    stored: &[ApplicationSetApplicationStatus],
    most: usize,
    now: Time,
) -> Vec<ApplicationSetApplicationStatus> {
    entries.sort_by_key(|entry| (entry.status == "Healthy", entry.status == "Waiting"));
    entries.truncate(most);
    entries.sort_by(|a, b| a.application.cmp(&b.application));
    for entry in &mut entries {
        let at = stored.binary_search_by(|old| old.application.cmp(&entry.application)).ok();
        let same = at.map(|at| &stored[at]).filter(|old| old.status == entry.status);
        entry.last_transition_time = same.and_then(|old| old.last_transition_time).or(Some(now));
    }

    entries
}
