//! What a reviewer should look at twice.

use argosy_model::names::finalizer;
use argosy_model::{AppProject, Application, error_chain};
use argosy_reconciler::{Consent, Options};
use serde_json::Value;

use super::fleet::Fleet;
use super::objects::Pair;
use super::outcome::{Plan, Warning};

/// By kind, the fields that the API server lets nobody change.
const IMMUTABLE: &[(&str, &[&str])] = &[
    ("ClusterRoleBinding", &["roleRef"]),
    ("CustomResourceDefinition", &["spec.scope", "spec.group", "spec.names.kind"]),
    ("DaemonSet", &["spec.selector"]),
    ("Deployment", &["spec.selector"]),
    ("IngressClass", &["spec.controller"]),
    ("Job", &["spec.selector", "spec.template", "spec.completionMode"]),
    (
        "PersistentVolumeClaim",
        &[
            "spec.storageClassName",
            "spec.accessModes",
            "spec.volumeMode",
            "spec.volumeName",
            "spec.selector",
        ],
    ),
    ("PriorityClass", &["value", "preemptionPolicy"]),
    ("ReplicaSet", &["spec.selector"]),
    ("RoleBinding", &["roleRef"]),
    ("Secret", &["type"]),
    ("Service", &["spec.clusterIP"]),
    (
        "StatefulSet",
        &[
            "spec.selector",
            "spec.serviceName",
            "spec.volumeClaimTemplates",
            "spec.podManagementPolicy",
        ],
    ),
    ("StorageClass", &["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"]),
];

pub(super) fn cascades(app: &Application) -> bool {
    app.metadata.finalizers.iter().any(|name| name.starts_with(finalizer::RESOURCES))
}

/// Only what the change brings about, whether by the Application or by its project.
pub(super) fn about_spec(
    before: Option<&Application>,
    after: &Application,
    [base, head]: [&Fleet; 2],
    plan: &mut Plan,
) {
    if before == Some(after)
        && base.projects == head.projects
        && base.scene.config.clusters() == head.scene.config.clusters()
    {
        return;
    }

    let old = before.map(|app| violations(app, base)).unwrap_or_default();
    for (kind, message) in violations(after, head).into_iter().filter(|each| !old.contains(each)) {
        plan.warn(kind, message, &after.qualified_name(head.scene.config.namespace()));
    }
}

fn violations(app: &Application, fleet: &Fleet) -> Vec<(Warning, String)> {
    let (config, to) = (&fleet.scene.config, &app.spec.destination);
    let (cluster, mut found) = (config.cluster_for(to), Vec::new());
    if let Some(error) = cluster.as_ref().err().filter(|_| fleet.scene.knows_clusters) {
        found.push((Warning::Destination, error_chain(error)));
    }

    let Some(project) = project_of(app, fleet) else { return found };
    let mut refuse =
        |what: String| found.push((Warning::ProjectViolation, refusal(&project, &what)));
    for source in app.spec.dry_sources().iter().filter(|source| !project.permits_source(source)) {
        refuse(format!("repository {}", argosy_model::RepoKey::new(&source.repo_url).as_str()));
    }

    if let Some(cluster) =
        cluster.ok().filter(|cluster| !project.permits_destination(cluster, &to.namespace))
    {
        refuse(format!("namespace {:?} on cluster {}", to.namespace, cluster.name));
    }

    if !project.permits_app_namespace(&app.metadata.namespace, config.namespace()) {
        refuse(format!("Applications in namespace {}", app.metadata.namespace));
    }
    found
}

fn refusal(project: &AppProject, what: &str) -> String {
    format!("project {} does not allow {what}", project.metadata.name)
}

fn project_of(app: &Application, fleet: &Fleet) -> Option<AppProject> {
    let all: Vec<_> = fleet.projects.values().cloned().collect();
    fleet.scene.config.effective_project(fleet.projects.get(app.spec.project_name())?, &all).ok()
}

pub(super) fn about_objects(
    before: Option<&Application>,
    after: Option<&Application>,
    pairs: &[Pair<'_>],
    head: &Fleet,
    plan: &mut Plan,
) {
    let Some(app) = after.or(before) else { return };
    let (name, project) =
        (app.qualified_name(head.scene.config.namespace()), project_of(app, head));
    let options =
        Options::new(app.spec.sync_policy.as_ref().map_or(&[], |policy| &policy.sync_options));

    if after.is_none() {
        let goes = |pair: &&Pair<'_>| {
            pair.before.is_some_and(|old| {
                !old.role.is_hook()
                    && !is_definition(pair)
                    && options.on(&old.body).deletion() != Consent::Refused
            })
        };
        let count = pairs.iter().filter(goes).count();
        if count > 0 {
            plan.warn(
                Warning::CascadingDeletion,
                format!("deleting the Application deletes its {count} objects"),
                &name,
            );
        }
        return;
    }

    let cluster = head.scene.config.cluster_for(&app.spec.destination).ok();
    for pair in pairs {
        let (subject, key) = (pair.subject(), pair.key);
        match (pair.before, pair.after) {
            (Some(old), _) if old.role.is_hook() => {}
            (Some(_), None) if is_definition(pair) => {}
            (Some(old), None) => plan.warn(
                Warning::Prune,
                format!("{subject} {}", fate(app, options.on(&old.body))),
                &name,
            ),
            (Some(old), Some(new)) => {
                let recreated = options.on(&new.body).enabled("Force");
                let outcome =
                    if recreated { "so it will be recreated" } else { "so the sync will fail" };
                for field in immutable_changes(&old.body, &new.body) {
                    plan.warn(
                        Warning::ImmutableField,
                        format!("{field} of {subject} cannot change, {outcome}"),
                        &name,
                    );
                }
            }
            (None, _) => {}
        }
        let permits = |project: &AppProject| {
            let namespaced = !key.namespace.is_empty();
            let elsewhere = cluster
                .as_ref()
                .filter(|_| namespaced && key.namespace != app.spec.destination.namespace);
            project.permits_resource(&key.group, &key.kind, &key.name, namespaced)
                && elsewhere
                    .is_none_or(|cluster| project.permits_destination(cluster, &key.namespace))
        };
        if let Some(project) =
            project.as_ref().filter(|project| pair.after.is_some() && !permits(project))
        {
            plan.warn(Warning::ProjectViolation, refusal(project, &subject), &name);
        }
    }
}

/// A CRD is never pruned or deleted with its Application.
fn is_definition(pair: &Pair<'_>) -> bool {
    pair.key.kind == "CustomResourceDefinition"
}

fn fate(app: &Application, options: Options<'_>) -> &'static str {
    match options.pruning() {
        Consent::Refused => "leaves Git, and stays in the cluster (Prune=false)",
        Consent::OnConfirmation => "will be pruned once that is confirmed",
        Consent::Given
            if app.spec.automation().is_some_and(argosy_model::SyncPolicyAutomated::prunes) =>
        {
            "will be pruned"
        }
        Consent::Given => "will be pruned by the next sync that prunes",
    }
}

pub(super) fn immutable_changes(before: &Value, after: &Value) -> Vec<&'static str> {
    let frozen: &[&str] =
        if before["immutable"] == true { &["data", "binaryData", "immutable"] } else { &[] };
    let fields = IMMUTABLE
        .iter()
        .filter(|(kind, _)| before["kind"] == *kind)
        .flat_map(|(_, fields)| *fields);
    let differs = |field: &&str| {
        let [old, new] =
            [before, after].map(|object| field.split('.').fold(object, |value, name| &value[name]));
        // A field that one side leaves out has a default, which may be the other side's value.
        old != new && !old.is_null() && !new.is_null()
    };
    fields.chain(frozen).copied().filter(differs).collect()
}
