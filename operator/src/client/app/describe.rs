//! An Application as text.

use argosy_model::{Application, ApplicationSource, ResourceStatus};
use serde_json::{Value, json};

use crate::client::output::{Output, cells, facts, items};
use crate::table::Table;

pub const HEADINGS: [&str; 10] = [
    "NAME",
    "CLUSTER",
    "NAMESPACE",
    "PROJECT",
    "STATUS",
    "HEALTH",
    "SYNCPOLICY",
    "CONDITIONS",
    "SOURCE",
    "REVISION",
];

/// `clusters` are those that the user may see.
pub fn row(app: &Application, clusters: &[Value]) -> [String; 10] {
    let known = clusters.iter().find(|it| it["server"] == app.spec.destination.server.as_str());
    let deployed = app.status.history.last().map(|it| revisions(&it.revision, &it.revisions));

    let Application { metadata, spec, status, .. } = app;
    let conditions: Vec<_> =
        status.conditions.iter().map(|condition| condition.kind.as_str()).collect();
    [
        metadata.object_name().to_string(),
        known.and_then(|it| it["name"].as_str()).map_or_else(|| cluster(app), str::to_owned),
        spec.destination.namespace.clone(),
        spec.project_name().to_owned(),
        status.sync.status.to_string(),
        status.health.status.to_string(),
        policy(app),
        conditions.join(","),
        spec.dry_sources().iter().map(source).collect::<Vec<_>>().join(", "),
        deployed.unwrap_or_default(),
    ]
}

/// With the API's resource tree, each resource is followed by those that it owns.
pub fn whole(app: &Application, tree: Option<&Value>, with_parameters: bool) -> String {
    let Application { metadata, spec, status, .. } = app;
    let mut lines = vec![
        ("Name", metadata.object_name().to_string()),
        ("Project", spec.project_name().to_owned()),
        ("Cluster", cluster(app)),
        ("Namespace", spec.destination.namespace.clone()),
    ];

    lines.extend(spec.dry_sources().iter().map(|each| ("Source", source(each))));
    if with_parameters {
        let sources = spec.dry_sources();
        let parameters = sources.iter().flat_map(|it| &it.helm).flat_map(|helm| &helm.parameters);
        lines.extend(parameters.map(|it| ("Parameter", format!("{}={}", it.name, it.value))));
    }

    lines.extend([
        ("Sync Policy", policy(app)),
        ("Sync Status", status.sync.status.to_string()),
        ("Revision", revisions(&status.sync.revision, &status.sync.revisions)),
        ("Health Status", status.health.status.to_string()),
    ]);

    lines.extend(
        status
            .operation_state
            .iter()
            .map(|state| ("Operation", format!("{}: {}", state.phase, state.message))),
    );

    lines.extend(
        status
            .conditions
            .iter()
            .map(|condition| (condition.kind.as_str(), condition.message.clone())),
    );

    let mut resources = Table::new(["KIND", "NAMESPACE", "NAME", "STATUS", "HEALTH", "MESSAGE"]);
    let nodes = tree.map_or(&[][..], |tree| items(&tree["nodes"]));
    for managed in &status.resources {
        let owner = [&managed.kind, &managed.namespace, &managed.name].map(String::clone);
        resources.extend([resource(managed)].into_iter().chain(owned_by(&owner, nodes, 0)));
    }

    format!("{}\n{resources}", facts(lines))
}

fn owned_by(owner: &[String; 3], nodes: &[Value], depth: usize) -> Vec<[String; 6]> {
    /// Owner references can form a cycle.
    const MAX_DEPTH: usize = 6;
    const IDENTITY: [&str; 3] = ["/kind", "/namespace", "/name"];

    let is_owned = |node: &&Value| {
        depth < MAX_DEPTH
            && items(&node["parentRefs"]).iter().any(|it| cells(it, IDENTITY) == *owner)
    };
    let rows = nodes.iter().filter(is_owned).flat_map(|node| {
        let [kind, namespace, name] = cells(node, IDENTITY);
        let [health, message] = cells(node, ["/health/status", "/health/message"]);

        let row = [
            format!("└{} {kind}", "──".repeat(depth + 1)),
            namespace,
            name,
            String::new(),
            health,
            message,
        ];
        [row].into_iter().chain(owned_by(&cells(node, IDENTITY), nodes, depth + 1))
    });
    rows.collect()
}

pub fn resource(resource: &ResourceStatus) -> [String; 6] {
    cells(
        &json!(resource),
        ["/kind", "/namespace", "/name", "/status", "/health/status", "/health/message"],
    )
}

pub fn history(app: &Application, output: &Output) -> anyhow::Result<()> {
    let entries = app.status.history.iter().map(|entry| json!(entry)).collect();
    output.list(entries, ["ID", "DATE", "REVISION", "BY"], |entry| {
        let [id, date, one, several, user] = cells(
            entry,
            ["/id", "/deployedAt", "/revision", "/revisions", "/initiatedBy/username"],
        );
        Ok([
            id,
            date,
            if several.is_empty() { one } else { several },
            if user.is_empty() { "sync policy".into() } else { user },
        ])
    })
}

fn cluster(app: &Application) -> String {
    let to = &app.spec.destination;
    if to.name.is_empty() { to.server.clone() } else { to.name.clone() }
}

fn policy(app: &Application) -> String {
    let Some(automation) = app.spec.automation() else { return "Manual".to_owned() };
    let words = [(true, "Auto"), (automation.prunes(), "Prune"), (automation.self_heals(), "Heal")];
    words.into_iter().filter_map(|(on, word)| on.then_some(word)).collect::<Vec<_>>().join("-")
}

fn source(source: &ApplicationSource) -> String {
    let place = if source.chart.is_empty() { &source.path } else { &source.chart };
    let revision = if source.target_revision.is_empty() { "HEAD" } else { &source.target_revision };
    format!("{} {place}@{revision}", source.repo_url)
}

fn revisions(one: &str, several: &[String]) -> String {
    if several.is_empty() { one.to_owned() } else { several.join(", ") }
}
