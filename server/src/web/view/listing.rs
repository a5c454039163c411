//! The list of Applications: search, filters, order and paging, all from the address.

use std::collections::BTreeMap;

use argosy_model::LabelSelector;
use serde_json::{Value, json};

use super::{FleetCell, Tally};
use crate::web::query::Query;

const PAGE_SIZE: usize = 50;

type Facet = for<'a> fn(&FleetCell<'a>) -> &'a str;

const FACETS: [(&str, Facet); 6] = [
    ("state", |member| member.state.group().as_str()),
    ("sync", |member| member.app.status.sync.status.as_str()),
    ("health", |member| member.app.status.health.status.as_str()),
    ("cluster", |member| member.cluster),
    ("project", |member| member.app.spec.project_name()),
    ("set", |member| member.owner().map_or("", |owner| &owner.name)),
];

/// `members` are in the order of their names.
pub fn list(mut members: Vec<FleetCell>, query: &Query, control_namespace: &str) -> Value {
    let (total, selector) = (members.len(), LabelSelector::parse(query.get("labels")));
    let labelled = |member: &FleetCell| {
        selector.as_ref().is_ok_and(|selector| selector.matches(&member.app.metadata.labels))
    };
    members.retain(|member| labelled(member) && is_found(member, query));

    let facets: Value = FACETS
        .iter()
        .map(|(name, facet)| (*name, choices(&members, query, name, *facet)))
        .collect();
    let tally: Tally = members
        .iter()
        .filter(|member| passes(member, query, "state"))
        .map(|member| member.state)
        .collect();

    members.retain(|member| passes(member, query, ""));
    sort(&mut members, query.get("sort"));
    let pager = query.keep_page(&mut members, PAGE_SIZE);
    json!({
        "total": total, "tally": tally, "facets": facets, "pager": pager,
        "problem": selector.err().map(|error| error.to_string()),
        "rows": members.iter().map(|member| row(member, control_namespace)).collect::<Value>(),
    })
}

fn is_found(member: &FleetCell, query: &Query) -> bool {
    let (app, source) = (member.app, member.app.spec.sources().first());
    let [repository, path, chart] = source.map_or([""; 3], |source| {
        [&source.repo_url, &source.path, &source.chart].map(String::as_str)
    });
    let (namespace, revision) = (&app.spec.destination.namespace, &member.running_revision());

    let is_running = member.target_revision() == *revision;
    let whole_revision = if is_running { app.status.sync.revision.as_str() } else { "" };

    query.finds(&[
        whole_revision,
        member.name(),
        member.cluster,
        namespace,
        &app.spec.project,
        repository,
        path,
        chart,
        revision,
    ])
}

/// Whether it meets every filter but the one named `except`.
fn passes(member: &FleetCell, query: &Query, except: &str) -> bool {
    FACETS.iter().all(|(name, facet)| {
        *name == except || !query.has(name) || query.get(name) == facet(member)
    })
}

/// A filter's values, each with the number of rows that choosing it would give.
fn choices(members: &[FleetCell], query: &Query, name: &str, facet: Facet) -> Value {
    let mut counts = BTreeMap::from([(query.get(name), 0_usize)]);
    for member in members.iter().filter(|member| passes(member, query, name)) {
        *counts.entry(facet(member)).or_default() += 1;
    }
    counts.remove("");
    counts.into_iter().map(|(value, count)| json!({"value": value, "count": count})).collect()
}

/// Rows that tie stay in the order of their names.
fn sort(members: &mut [FleetCell], order: &str) {
    let column = order.trim_start_matches('-');
    members.sort_by(|a, b| {
        let (a, b) = if order.starts_with('-') { (b, a) } else { (a, b) };
        match column {
            "state" => a.state.cmp(&b.state),
            "cluster" => a.cluster.cmp(b.cluster),
            "project" => a.app.spec.project_name().cmp(b.app.spec.project_name()),
            "deployed" => b.last_deployed().cmp(&a.last_deployed()),
            _ => a.name().cmp(b.name()),
        }
    });
}

fn row(member: &FleetCell, control_namespace: &str) -> Value {
    let mut row = member.summary();
    row["name"] = member.app.qualified_name(control_namespace).into();
    row["project"] = member.app.spec.project_name().into();
    row["namespace"] = member.app.spec.destination.namespace.as_str().into();
    row["deployed"] = json!(member.last_deployed());
    row
}
