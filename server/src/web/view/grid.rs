//! Applications laid out as services by clusters.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Value, json};

use super::rollout::Rollout;
use super::{FleetCell, Group, Tally};

#[derive(Clone, Copy)]
pub struct Size {
    pub rows: usize,
    pub columns: usize,
}

type Naming = for<'a> fn(&FleetCell<'a>) -> Cow<'a, str>;

/// Nothing records which Applications are the same service, so each of these is tried.
const NAMINGS: [Naming; 4] = [
    |member| without_cluster(member),
    |member| source_name(member).into(),
    |member| member.app.spec.destination.namespace.as_str().into(),
    |member| member.name().into(),
];

/// A grid that is too large keeps its worst rows and columns, in their usual order.
pub fn lay_out(members: &[FleetCell], rollout: &Rollout, size: Size) -> Value {
    let services = service_names(members);
    let (mut rows, mut columns) = (BTreeMap::new(), BTreeMap::new());
    for (member, service) in members.iter().zip(&services) {
        rows.entry(service.as_ref()).or_insert_with(Vec::new).push(member);
        columns.entry(member.cluster).or_insert_with(Vec::new).push(member);
    }

    let (row_count, column_count) = (rows.len(), columns.len());
    let (rows, mut columns) =
        (worst(rows, rollout, size.rows), worst(columns, rollout, size.columns));
    columns.sort_by_cached_key(|(_, members)| first_step(members, rollout).unwrap_or(usize::MAX));
    json!({
        "hidden_rows": row_count - rows.len(),
        "hidden_columns": column_count - columns.len(),
        "columns": columns.iter().map(|(name, members)| json!({"name": name, "step": first_step(members, rollout)})).collect::<Value>(),
        "rows": rows.iter().map(|(name, members)| json!({"name": name, "cells": cells(members, &columns, rollout)})).collect::<Value>(),
    })
}

/// The clusters on which something is not settled, worst first, each with its worst Application.
pub fn clusters_behind(
    members: &[FleetCell],
    rollouts: &dyn Fn(&FleetCell) -> Value,
    most: usize,
) -> Value {
    let mut clusters: BTreeMap<&str, Vec<&FleetCell>> = BTreeMap::new();
    for member in members {
        clusters.entry(member.cluster).or_default().push(member);
    }

    let count = clusters.len();
    let mut behind: Vec<_> = clusters
        .into_iter()
        .filter_map(|(name, members)| {
            let tally: Tally = members.iter().map(|member| member.state).collect();
            let worst = members.into_iter().min_by_key(|member| member.state)?;
            (worst.state.group() != Group::Settled).then_some((name, tally, worst))
        })
        .collect();

    behind.sort_by_key(|(_, tally, worst)| (std::cmp::Reverse(tally.failing), worst.state));
    let shown = behind.iter().take(most).map(
        |(name, tally, worst)| json!({"name": name, "tally": tally, "worst": rollouts(worst)}),
    );
    json!({"total": count, "behind": behind.len(), "shown": shown.collect::<Value>()})
}

type Line<'a> = (&'a str, Vec<&'a FleetCell<'a>>);

/// What a rollout waits for is worse than what waits for the rollout.
fn worst<'a>(
    lines: BTreeMap<&'a str, Vec<&'a FleetCell<'a>>>,
    rollout: &Rollout,
    most: usize,
) -> Vec<Line<'a>> {
    let mut lines: Vec<_> = lines.into_iter().collect();
    lines.sort_by_cached_key(|(_, members)| {
        let is_fine = |member: &FleetCell| {
            member.state.group() == Group::Settled || rollout.holds_back(member)
        };
        members.iter().map(|member| (is_fine(member), member.state)).min()
    });

    lines.truncate(most);
    lines.sort_by_key(|(name, _)| *name);
    lines
}

fn first_step(members: &[&FleetCell], rollout: &Rollout) -> Option<usize> {
    members.iter().filter_map(|member| rollout.step_of(member.name())).min()
}

fn cells(row: &[&FleetCell], columns: &[Line], rollout: &Rollout) -> Value {
    let by_cluster: HashMap<_, _> = row.iter().map(|member| (member.cluster, *member)).collect();
    columns
        .iter()
        .map(|(cluster, _)| by_cluster.get(cluster).map(|member| rollout.summary_of(member)))
        .collect()
}

/// The naming that needs the fewest rows, of those that put no two Applications in one cell.
pub fn service_names<'a>(members: &[FleetCell<'a>]) -> Vec<Cow<'a, str>> {
    let candidates = NAMINGS.iter().filter_map(|naming| {
        let names: Vec<_> = members.iter().map(naming).collect();
        let mut cells = HashSet::new();
        let distinct = names
            .iter()
            .zip(members)
            .all(|(name, member)| !name.is_empty() && cells.insert((name, member.cluster)));
        let rows = names.iter().collect::<HashSet<_>>().len();
        (distinct && are_related(members, &names)).then_some((rows, names))
    });

    match candidates.min_by_key(|(rows, _)| *rows) {
        Some((_, names)) => names,
        None => members
            .iter()
            .map(|member| member.app.metadata.object_name().to_string().into())
            .collect(),
    }
}

/// Whether those that share a name which is not their own also share a set or a source.
fn are_related(members: &[FleetCell], names: &[Cow<'_, str>]) -> bool {
    let mut first_of = HashMap::new();

    members.iter().zip(names).all(|(member, name)| {
        let first: &FleetCell = first_of.entry(name).or_insert(member);
        let [one, other] = [first, member]
            .map(|it| it.app.spec.sources().first().map(|it| (&it.repo_url, &it.path, &it.chart)));
        let is_folder = name == source_name(member);

        *name == without_cluster(member) || one == other || (!is_folder && member.owner().is_some())
    })
}

/// `shop-east` on the cluster `east` is `shop`, and `beast` stays `beast`.
fn without_cluster<'a>(member: &FleetCell<'a>) -> Cow<'a, str> {
    let padded = format!("-{}-", member.name());
    match padded.split_once(&format!("-{}-", member.cluster)) {
        Some((before, after)) => format!("{before}-{after}").trim_matches('-').to_owned().into(),
        None => member.name().into(),
    }
}

fn source_name<'a>(member: &FleetCell<'a>) -> &'a str {
    let Some(source) = member.app.spec.sources().first() else { return "" };
    let place = [&source.chart, &source.path, &source.repo_url]
        .map(|text| text.trim_end_matches(['/', '.']));
    let place = place.into_iter().find(|text| !text.is_empty()).unwrap_or_default();
    place.rsplit('/').next().unwrap_or_default().trim_end_matches(".git")
}
