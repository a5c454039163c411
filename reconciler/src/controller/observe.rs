//! `--observe`: where our verdicts differ from those that another controller has stored.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use argosy_model::sync::RequestedSources;
use argosy_model::{Application, ApplicationStatus, ObjectKey, ResourceStatus, SyncStatusCode};

use super::Engine;
use super::memory::Memory;
use crate::status::{Findings, shorten};

/// The other controller may simply not have caught up yet.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Disagreement {
    text: String,
    since: Instant,
    reported: bool,
}

/// Logs a disagreement once it has lasted, and its end. Returns when to look again.
pub fn report(
    engine: &Engine,
    app: &Application,
    compared: Option<&RequestedSources>,
    findings: &Findings,
    known: &mut Option<Disagreement>,
) -> Option<Duration> {
    let stored = (app.status.sync.revision.clone(), app.status.sync.revisions.clone());
    let comparable = app.operation.is_none()
        && compared.is_none_or(|compared| compared.revision_fields() == stored);
    if !comparable {
        return None;
    }

    let text = shorten(differences(&app.status, findings).join("; "));
    if let Some(over) = known.take_if(|known| known.text != text).filter(|over| over.reported) {
        engine.counters.disagreements.dec();
        tracing::info!(was = over.text, "the disagreement with the stored status has ended");
    }

    if text.is_empty() {
        return None;
    }

    let known =
        known.get_or_insert_with(|| Disagreement { text, since: Instant::now(), reported: false });
    let remaining = PATIENCE.checked_sub(known.since.elapsed());
    if remaining.is_none() && !std::mem::replace(&mut known.reported, true) {
        engine.counters.disagreements.inc();
        tracing::warn!("Argosy disagrees with the stored status: {}", known.text);
    }

    remaining
}

pub fn withdraw(engine: &Engine, memory: &mut Memory) {
    if memory.disagreement.take().is_some_and(|known| known.reported) {
        engine.counters.disagreements.dec();
    }
}

pub fn differences(stored: &ApplicationStatus, ours: &Findings) -> Vec<String> {
    let mut found = Vec::new();
    if stored.sync.status != ours.sync {
        found.push(format!("sync is {}, stored as {}", ours.sync, stored.sync.status));
        found.extend(
            ours.conditions
                .iter()
                .filter(|condition| condition.kind.ends_with("Error"))
                .map(|condition| condition.message.clone()),
        );
    }

    if stored.health.status != ours.health {
        found.push(format!("health is {}, stored as {}", ours.health, stored.health.status));
    }

    if [stored.sync.status, ours.sync].contains(&SyncStatusCode::Unknown) {
        return found;
    }

    let (mut theirs, name_of) = (verdicts(&stored.resources), |code: Option<SyncStatusCode>| {
        code.map_or("unlisted", SyncStatusCode::as_str)
    });
    for (key, verdict) in verdicts(&ours.resources) {
        let stored = theirs.remove(&key);
        if stored != Some(verdict) {
            let detail = ours.discrepancies.iter().find(|discrepancy| discrepancy.key == key);
            let detail =
                detail.map(|discrepancy| format!(" ({})", discrepancy.detail)).unwrap_or_default();
            found.push(format!("{key} is {verdict}{detail}, stored as {}", name_of(stored)));
        }
    }

    found.extend(
        theirs.iter().map(|(key, stored)| format!("{key} is unlisted, stored as {stored}")),
    );
    found
}

fn verdicts(resources: &[ResourceStatus]) -> BTreeMap<ObjectKey, SyncStatusCode> {
    resources.iter().filter_map(|resource| Some((resource.key(), resource.status?))).collect()
}
