//! What Argosy needs: tools, CRDs, rights, readable settings, and reachable repositories and clusters.

use std::collections::BTreeMap;
use std::time::Duration;

use argosy_cluster::{ApiResource, Client, Hub, StartError};
use argosy_model::names::label;
use argosy_model::{
    AppProject, Application, ApplicationSet, Hold, Pin, PinSet, RepoKey, SetRollout, error_chain,
};
use argosy_notifiers::Severity;
use argosy_notifiers::offline::Configuration;
use argosy_reconciler::Settings;
use argosy_releases::Plan;
use argosy_scripts::Customizations;
use argosy_server::Backend;
use argosy_server::rbac::Policy;
use futures::{StreamExt, stream};
use tokio::time::timeout;

use super::{Level, Report};

const AT_ONCE: usize = 16;
const PATIENCE: Duration = Duration::from_secs(30);
const EVERY_VERB: [&str; 7] = ["get", "list", "watch", "create", "update", "patch", "delete"];

pub(super) fn tools(report: &mut Report) {
    let path = std::env::var_os("PATH").unwrap_or_default();
    for (tool, level, purpose) in [
        ("git", Level::Error, "every Git repository"),
        ("helm", Level::Warning, "Helm sources, unless a renderer sidecar has it"),
        ("kustomize", Level::Warning, "Kustomize sources, unless a renderer sidecar has it"),
        ("ssh", Level::Warning, "repositories over SSH"),
        ("gpgv", Level::Warning, "projects with signature keys"),
    ] {
        match std::env::split_paths(&path)
            .map(|folder| folder.join(tool))
            .find(|file| file.is_file())
        {
            Some(file) => report.add("tools", Level::Ok, file.display().to_string()),
            None => report.add(
                "tools",
                level,
                format!("{tool} is not on PATH; it is needed for {purpose}"),
            ),
        }
    }
}

fn own_resources() -> [ApiResource; 3] {
    [
        ApiResource::of::<Application>(),
        ApiResource::of::<ApplicationSet>(),
        ApiResource::of::<AppProject>(),
    ]
}

pub(super) async fn definitions(client: &Client, namespace: &str, report: &mut Report) {
    let mut missing = Vec::new();
    for resource in own_resources() {
        let nothing = argosy_cluster::ListOptions::labelled(label::DOCTOR);
        if let Err(error) = client.list(&resource, namespace, &nothing).await {
            missing.push(StartError::new(&resource, error).to_string());
        }
    }

    report.add_all("CRDs", Level::Error, missing, "all three are served");

    let gates = [
        ApiResource::of::<Hold>(),
        ApiResource::of::<Pin>(),
        ApiResource::of::<PinSet>(),
        ApiResource::of::<SetRollout>(),
    ];
    for resource in gates {
        if let Err(error) = client
            .list(&resource, namespace, &argosy_cluster::ListOptions::labelled(label::DOCTOR))
            .await
        {
            return report.add(
                "CRDs",
                Level::Warning,
                format!(
                    "gates, holds and lasting rollbacks need those of `argosy crds --own`: {error}"
                ),
            );
        }
    }
}

pub(super) async fn rights(
    client: &Client,
    namespace: &str,
    report: &mut Report,
) -> Result<(), StartError> {
    let status = ApiResource {
        plural: "applicationsets/status".into(),
        ..ApiResource::of::<ApplicationSet>()
    };
    let whole = own_resources().into_iter().chain([
        ApiResource::config_maps(),
        ApiResource::secrets(),
        ApiResource::leases(),
    ]);

    let needs = whole
        .map(|resource| (resource, &EVERY_VERB[..]))
        .chain([(status, &["patch"][..]), (ApiResource::events(), &["create", "list"][..])]);
    let mut missing = Vec::new();
    for (resource, verbs) in needs {
        let mut refused = Vec::new();
        for verb in verbs {
            if !client.may(verb, &resource, namespace).await.map_err(StartError::NoAccess)? {
                refused.push(*verb);
            }
        }
        if !refused.is_empty() {
            missing.push(format!(
                "may not {} {} in {namespace}",
                refused.join(", "),
                resource.plural
            ));
        }
    }

    report.add_all("rights", Level::Error, missing, &format!("all that are needed in {namespace}"));
    Ok(())
}

pub(super) fn settings(hub: &Hub, customizations: &Customizations, report: &mut Report) {
    let config = hub.config();
    let settings = Settings::new(&config, customizations);
    let mut problems = [
        config.problems(),
        &settings.errors.iter().map(ToString::to_string).collect::<Vec<_>>(),
        settings.health.problems(),
    ]
    .concat();
    let policy = config.config_map("argocd-rbac-cm").and_then(|map| Policy::parse(&map.data).err());
    problems.extend(policy.map(|error| format!("argocd-rbac-cm: {}", error_chain(&error))));
    let unreadable = [
        hub.applications().unreadable(),
        hub.application_sets().unreadable(),
        hub.projects().unreadable(),
    ];
    problems.extend(
        unreadable
            .concat()
            .iter()
            .map(|(metadata, why)| format!("{}: {why}", metadata.object_name())),
    );
    let plans = hub
        .application_sets()
        .list()
        .into_iter()
        .filter_map(|set| Some((Plan::of(&set)?.err()?, set)));
    problems.extend(plans.map(|(error, set)| format!("{}: {error}", set.metadata.object_name())));
    report.add_all("settings", Level::Error, problems, "all can be read");

    let (errors, warnings): (Vec<_>, Vec<_>) = Configuration::of(&config)
        .check()
        .into_iter()
        .partition(|problem| problem.severity == Severity::Error);
    report.add_all(
        "notifications",
        Level::Error,
        errors.iter().map(ToString::to_string).collect(),
        "triggers, templates and services can be read",
    );
    for warning in warnings {
        report.add("notifications", Level::Warning, warning.to_string());
    }
}

pub(super) async fn repositories(Backend { hub, sources, .. }: &Backend, report: &mut Report) {
    let (config, mut wanted) = (hub.config(), BTreeMap::new());
    for listed in config.repositories() {
        wanted.insert(
            (listed.url.clone(), listed.project.clone()),
            config.repository(&listed.url, &listed.project),
        );
    }

    for app in hub.applications().list() {
        for source in app.spec.dry_sources().iter() {
            let mut repository = config.repository(&source.repo_url, app.spec.project_name());
            if !source.chart.is_empty() {
                "helm".clone_into(&mut repository.kind);
            }
            wanted.insert((source.repo_url.clone(), repository.project.clone()), repository);
        }
    }

    let check = async |repository| match timeout(PATIENCE, sources.check_access(repository)).await {
        Ok(outcome) => outcome.err().map(|error| error.to_string()),
        Err(_) => Some(format!("{} did not answer", RepoKey::new(&repository.url).as_str())),
    };
    let outcomes: Vec<_> =
        stream::iter(wanted.values()).map(check).buffered(AT_ONCE).collect().await;

    report.add_all(
        "repositories",
        Level::Error,
        outcomes.into_iter().flatten().collect(),
        &format!("{} open", wanted.len()),
    );
}

pub(super) async fn clusters(hub: &Hub, report: &mut Report) {
    let config = hub.config();
    let check = async |cluster| {
        let connection = hub.connection(cluster).map_err(|error| error_chain(&error))?;
        connection.discovery().await.map_err(|error| error_chain(&error))
    };
    let outcomes: Vec<_> =
        stream::iter(config.clusters()).map(check).buffered(AT_ONCE).collect().await;
    let mut failures = Vec::new();
    for (cluster, outcome) in config.clusters().iter().zip(outcomes) {
        match outcome {
            Ok(discovery) => discovery.unavailable_groups().for_each(|group| {
                report.add(
                    "clusters",
                    Level::Warning,
                    format!("{}: the API {group} is down", cluster.name),
                );
            }),
            Err(cause) => failures.push(format!("{}: {cause}", cluster.name)),
        }
    }

    report.add_all(
        "clusters",
        Level::Error,
        failures,
        &format!("{} answer", config.clusters().len()),
    );
}
