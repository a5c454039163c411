//! How a member does on its pin, from its status.

use argosy_model::conditions::{DEPENDENCY_WAITING, SYNC_WAITING, UNREACHABLE};
use argosy_model::sync::{ContentId, Differences, SyncRecord};
use argosy_model::{Application, HealthStatusCode, SyncStatusCode};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Ready,
    /// On its way, with the deadline running.
    Progressing(String),
    /// The reconciler has yet to say.
    Unreported,
    /// It waits for a window or a person, which no deadline hurries.
    Waiting(String),
    /// It waits for another Application, which may need its place among those being updated.
    Dependent(String),
    Failed(String),
    /// Unreachable, paused or held. Its pin does not move.
    Away(String),
    /// A person has pinned it elsewhere, until its pin in the rollout moves.
    Overridden,
}

impl Standing {
    pub fn of(app: &Application, pin: Option<ContentId>) -> Self {
        let status = &app.status;
        let condition = |kind: &str| {
            status.conditions.iter().find(|it| it.kind.ends_with(kind)).map(|it| it.message.clone())
        };

        if app.is_paused() || app.metadata.deletion_timestamp.is_some() {
            return Self::Away("is paused or being deleted".into());
        }
        if condition(UNREACHABLE).is_some() {
            return Self::Away("is unreachable".into());
        }
        let Some(record) = SyncRecord::of(app).filter(|record| record.pin == pin) else {
            return condition("InvalidSpecError")
                .map_or(Self::Unreported, |it| Self::Waiting(format!("cannot be synced: {it}")));
        };

        if let Some(operation) =
            status.operation_state.as_ref().filter(|it| !it.phase.is_finished())
        {
            return Self::Progressing(format!("is syncing: {}", operation.message));
        }
        if status.sync.status == SyncStatusCode::Unknown {
            return Self::Progressing(format!(
                "cannot be compared: {}",
                condition("Error").unwrap_or_default()
            ));
        }
        let attempt = record.attempt.filter(|attempt| attempt.content == record.compared);
        if let Some(failure) = attempt.and_then(|attempt| attempt.failure) {
            return Self::Failed(format!("failed to sync: {failure}"));
        }

        // Objects that are left unpruned by choice keep no release from passing.
        if Differences::of_status(app).to_apply == 0 && condition("SyncError").is_none() {
            return Self::of_health(app);
        }
        match (condition(DEPENDENCY_WAITING), condition(SYNC_WAITING)) {
            (Some(reason), _) => Self::Dependent(format!("waits, as {reason}")),
            (_, Some(reason)) => Self::Waiting(format!("waits, as {reason}")),
            _ if app.spec.automation().is_none() => {
                Self::Waiting("waits to be synced by hand".into())
            }
            _ => Self::Progressing(condition("SyncError").unwrap_or_else(|| "is OutOfSync".into())),
        }
    }

    fn of_health(app: &Application) -> Self {
        let health = app.status.health.status;
        let worst = app
            .status
            .resources
            .iter()
            .find_map(|it| Some((it, it.health.as_ref().filter(|own| own.status == health)?)));
        let detail = worst.map(|(it, health)| {
            format!(
                " ({} {}{}{})",
                it.kind,
                it.name,
                if health.message.is_empty() { "" } else { ": " },
                health.message
            )
        });

        let words = format!("is {health}{}", detail.unwrap_or_default());
        match health {
            HealthStatusCode::Healthy => Self::Ready,
            HealthStatusCode::Degraded => Self::Failed(words),
            _ => Self::Progressing(words),
        }
    }
}
