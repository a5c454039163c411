//! `argocd_app_*` and `argocd_appset_*`.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use argosy_cluster::{Claim, Hub};
use argosy_model::{Application, ApplicationSet, Config, ObjectMeta, ObjectName};

use super::Flags;
use super::page::{Labels, Page};

pub fn report(page: &mut Page, hub: &Hub, flags: &Flags) -> fmt::Result {
    let config = hub.config();
    let apps = hub.own_applications();
    let infos = apps.iter().map(|app| info(app, &config));
    page.info("argocd_app_info", "An Application, with its sync and health status.", infos)?;

    let conditions = apps.iter().flat_map(|app| conditions(app, &flags.conditions));
    page.gauge("argocd_app_condition", "An Application's conditions, by type.", conditions)?;

    let chosen = &flags.application_labels;
    let labelled = apps.iter().filter(|_| !chosen.is_empty());
    let labels = labelled.map(|app| identity(app).with_chosen(chosen, &app.metadata.labels));
    page.info("argocd_app_labels", "The chosen labels of an Application.", labels)
}

fn named(metadata: &ObjectMeta) -> Labels<'_> {
    Labels::default().with("namespace", &metadata.namespace).with("name", &metadata.name)
}

fn identity(app: &Application) -> Labels<'_> {
    named(&app.metadata).with("project", app.spec.project_name())
}

fn info<'a>(app: &'a Application, config: &Config) -> Labels<'a> {
    let destination = &app.spec.destination;
    let cluster = config.cluster_for(destination);
    let server = cluster.map_or_else(|_| destination.server.clone(), |found| found.server.clone());
    let repository = app.spec.sources().first().map(|source| repository_label(&source.repo_url));
    let operation = match (&app.metadata.deletion_timestamp, &app.operation) {
        (Some(_), _) => "delete",
        (None, Some(_)) => "sync",
        (None, None) => "",
    };

    identity(app)
        .with("autosync_enabled", app.spec.automation().is_some().to_string())
        .with("repo", repository.unwrap_or_default())
        .with("dest_server", server)
        .with("dest_namespace", &destination.namespace)
        .with("sync_status", app.status.sync.status.as_str())
        .with("health_status", app.status.health.status.as_str())
        .with("operation", operation)
}

/// In lower case and without `.git`, as Argo CD reports it; and without a login.
fn repository_label(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let url = url.trim_end_matches(".git");
    match url.split_once("://") {
        Some((scheme, rest)) if scheme.starts_with("http") => {
            let authority = rest.split('/').next().unwrap_or_default();
            format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
        }
        Some(("ssh", rest)) => rest.into(),
        None if url.contains('@') => url.replacen(':', "/", 1),
        _ => url.into(),
    }
}

fn conditions<'a>(
    app: &'a Application,
    chosen: &[String],
) -> impl Iterator<Item = (Labels<'a>, usize)> + use<'a> {
    let mut counts = BTreeMap::<&String, usize>::new();
    let kinds = app.status.conditions.iter().map(|condition| &condition.kind);
    for kind in kinds.filter(|kind| chosen.is_empty() || chosen.contains(kind)) {
        *counts.entry(kind).or_default() += 1;
    }
    counts.into_iter().map(|(kind, count)| (identity(app).with("condition", kind), count))
}

pub fn report_sets(page: &mut Page, hub: &Hub, flags: &Flags) -> fmt::Result {
    let mut sets = hub.application_sets().list();
    sets.retain(|set| hub.ownership().owns(&Claim::ApplicationSet(set.metadata.object_name())));
    let infos =
        sets.iter().map(|set| named(&set.metadata).with("resource_update_status", outcome(set)));
    page.info("argocd_appset_info", "An ApplicationSet, with the outcome of its last run.", infos)?;

    let mut owned = HashMap::<ObjectName, usize>::new();
    hub.applications().for_each_outline(|_, it| {
        if let Some(set) = it.set {
            *owned.entry(ObjectName::new(it.namespace, set)).or_default() += 1;
        }
    });
    let count =
        |set: &ApplicationSet| owned.get(&set.metadata.object_name()).copied().unwrap_or_default();
    let counts = sets.iter().map(|set| (named(&set.metadata), count(set)));
    page.gauge("argocd_appset_owned_applications", "The Applications of a set.", counts)?;

    let chosen = &flags.set_labels;
    let labelled = sets.iter().filter(|_| !chosen.is_empty());
    let labels = labelled.map(|set| named(&set.metadata).with_chosen(chosen, &set.metadata.labels));
    page.info("argocd_appset_labels", "The chosen labels of an ApplicationSet.", labels)
}

fn outcome(set: &ApplicationSet) -> &str {
    let condition = set.status.conditions.iter().find(|found| found.kind == "ResourcesUpToDate");
    condition.map_or("Unknown", |condition| &condition.reason)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_label_holds_no_password() {
        for (url, label) in [
            ("https://me:pw@Example.com/a@b.git", "https://example.com/a@b"),
            ("git@example.com:org/repo.git", "git@example.com/org/repo"),
            ("oci://example.com/chart", "oci://example.com/chart"),
        ] {
            assert_eq!(repository_label(url), label);
        }
    }
}
