//! Clusters, repositories and projects.

use std::collections::HashMap;
use std::time::Duration;

use argosy_model::AppProject;
use chrono::{TimeDelta, Utc};
use serde::Serialize;
use serde_json::{Value, json};

use crate::api::Listed;
use crate::error::Outcome;
use crate::messages::{Cluster, ClusterQuery, ProjectQuery, RepoQuery, Repository};
use crate::web::page::Page;
use crate::web::view::{FleetCell, State, Tally};
use crate::web::visit::Visit;

const PAGE_SIZE: usize = 50;
const CHECKED_FOR: TimeDelta = TimeDelta::minutes(1);

/// The states of Applications, by the name of the item that each goes with.
type States = HashMap<String, Vec<State>>;

pub async fn clusters(visit: Visit) -> Outcome<Page> {
    let rows = async {
        let query = ClusterQuery::default();
        let list = || visit.call::<Listed<Cluster>>("cluster.ClusterService/List", &query);
        check_stale(&visit, &list().await?).await;

        let list = list().await?;
        let states = states(&visit, |member| member.cluster).await?;
        Ok(rows(&visit, &list, &states, |it: &Cluster| vec![&it.name, &it.server]))
    };
    Ok(page("clusters", visit.part(rows).await))
}

/// No watch tells how a cluster without Applications is. One that is slow shows in a later update.
async fn check_stale(visit: &Visit, clusters: &Listed<Cluster>) {
    let is_asked_for = visit.query.has("check") && !visit.is_update;
    let is_stale = |it: &&Cluster| {
        is_asked_for
            || it.connection_state.attempted_at.is_none_or(|time| Utc::now() - time.0 > CHECKED_FOR)
    };

    let stale = clusters
        .items
        .iter()
        .filter(|it| visit.query.finds(&[&it.name, &it.server]))
        .filter(is_stale);
    let checks = stale.take(PAGE_SIZE).map(|cluster| {
        let (visit, query) = (
            visit.clone(),
            ClusterQuery { server: cluster.server.clone(), ..ClusterQuery::default() },
        );
        // It outlives a page that stops waiting.
        tokio::spawn(
            async move { visit.call::<Cluster>("cluster.ClusterService/Get", &query).await },
        )
    });

    let patience = Duration::from_millis(if visit.is_update { 3000 } else { 100 });
    drop(tokio::time::timeout(patience, futures::future::join_all(checks)).await);
}

pub async fn repositories(visit: Visit) -> Outcome<Page> {
    let rows = async {
        let force_refresh = visit.query.has("check") && !visit.is_update;
        let query = RepoQuery { force_refresh, ..RepoQuery::default() };
        let list = visit.call("repository.RepositoryService/ListRepositories", &query).await?;
        Ok(rows(&visit, &list, &States::new(), |it: &Repository| {
            vec![&it.repo, &it.name, &it.project]
        }))
    };
    Ok(page("repositories", visit.part(rows).await))
}

pub async fn projects(visit: Visit) -> Outcome<Page> {
    let rows = async {
        let list = visit.call("project.ProjectService/List", &ProjectQuery::default()).await?;
        let states = states(&visit, |member| member.app.spec.project_name()).await?;
        Ok(rows(&visit, &list, &states, |it: &AppProject| {
            vec![&it.metadata.name, &it.spec.description]
        }))
    };
    Ok(page("projects", visit.part(rows).await))
}

fn page(template: &str, list: Value) -> Page {
    Page::new(template, Value::from_iter([("list", list)])).stale_after(5)
}

/// `texts` gives what is searched of an item. The first is its name.
fn rows<T: Serialize>(
    visit: &Visit,
    list: &Listed<T>,
    states: &States,
    texts: fn(&T) -> Vec<&str>,
) -> Value {
    let mut items: Vec<_> = list.items.iter().map(|item| (texts(item), item)).collect();
    items.retain(|(texts, _)| visit.query.finds(texts));
    items.sort_by(|a, b| a.0.cmp(&b.0));
    let pager = visit.query.keep_page(&mut items, PAGE_SIZE);

    let rows = items.iter().map(|(texts, item)| {
        let states = texts.first().and_then(|name| states.get(*name));
        json!({"item": item, "tally": states.into_iter().flatten().copied().collect::<Tally>()})
    });
    json!({"rows": rows.collect::<Value>(), "pager": pager})
}

async fn states(visit: &Visit, item_of: for<'a> fn(&FleetCell<'a>) -> &'a str) -> Outcome<States> {
    let apps = visit.applications().await?;
    let names = visit.cluster_names(&apps);

    let mut states = States::new();
    for member in apps.iter().map(|app| FleetCell::new(app, &names)) {
        states.entry(item_of(&member).to_owned()).or_default().push(member.state);
    }
    Ok(states)
}
