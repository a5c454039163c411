//! A subject is judged by the operator's settings and by its namespace's, each apart. The tenant's
//! keys stand in the record after `<namespace>:`, as Argo CD has them, and its services after `<namespace>/`.

use super::{Decision, History, Trouble, decide};
use crate::language::Facts;
use crate::record::Record;
use crate::settings::Settings;

pub(crate) fn decide_with_tenant(
    settings: &Settings,
    (namespace, own): (&str, &Settings),
    history: &History,
    facts: &Facts,
) -> Decision {
    let prefix = format!("{namespace}:");
    let with_record = |record| History {
        transitions: history.transitions.clone(),
        project: history.project.clone(),
        record,
    };
    let (mut general, mut tenants) = (Record::default(), Record::default());
    for (key, time) in history.record.entries() {
        match key.strip_prefix(&prefix) {
            Some(key) => tenants.insert(key, time),
            None => general.insert(key, time),
        };
    }

    let mut all = decide(settings, &with_record(general), facts);
    let mut added = decide(own, &with_record(tenants), facts);
    all.troubles.retain(|trouble| !belongs_to(own, settings, trouble));
    all.troubles
        .extend(added.troubles.into_iter().filter(|trouble| !belongs_to(settings, own, trouble)));

    for (key, time) in added.record.entries() {
        all.record.insert(&format!("{prefix}{key}"), time);
    }
    for entry in &mut added.due {
        entry.id = crate::message::stable_id([namespace, &entry.id]);
        entry.key = entry.key.take().map(|key| format!("{prefix}{key}"));
        entry.to.service = format!("{namespace}/{}", entry.to.service);
    }

    all.due.append(&mut added.due);
    all.ended.extend(added.ended.iter().map(|key| format!("{prefix}{key}")));
    all.wake = all.wake.into_iter().chain(added.wake).min();
    all
}

/// Whether the trouble is only that a subscription was meant for the other settings.
fn belongs_to(other: &Settings, own: &Settings, trouble: &Trouble) -> bool {
    let defines = |settings: &Settings| match &trouble.to {
        Some(to) => settings.services.contains_key(&to.service),
        None => settings.triggers.contains_key(&trouble.trigger),
    };
    defines(other) && !defines(own)
}
