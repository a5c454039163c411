//! Clusters, repositories and projects.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::error::Outcome;
use crate::json::Fields;
use crate::web::page::Page;
use crate::web::view::{Member, State, Tally};
use crate::web::visit::Visit;

const PAGE_SIZE: usize = 50;

/// A list from the API, and how its items go with Applications.
struct Listing {
    template: &'static str,
    method: &'static str,
    /// The fields that are searched. The first is the item's name.
    fields: &'static [&'static str],
    name_for: Option<for<'a> fn(&Member<'a>) -> &'a str>,
}

pub async fn clusters(visit: Visit) -> Outcome<Page> {
    let (template, method) = ("clusters", "cluster.ClusterService/List");
    Listing {
        template,
        method,
        fields: &["name", "server"],
        name_for: Some(|member| member.cluster),
    }
    .page(&visit)
    .await
}

pub async fn repositories(visit: Visit) -> Outcome<Page> {
    let (template, method) = ("repositories", "repository.RepositoryService/ListRepositories");
    Listing { template, method, fields: &["repo", "name", "project"], name_for: None }
        .page(&visit)
        .await
}

pub async fn projects(visit: Visit) -> Outcome<Page> {
    let (template, method, fields) =
        ("projects", "project.ProjectService/List", &["metadata.name", "spec.description"]);
    Listing { template, method, fields, name_for: Some(|member| member.app.spec.project_name()) }
        .page(&visit)
        .await
}

impl Listing {
    async fn page(&self, visit: &Visit) -> Outcome<Page> {
        Ok(Page::new(self.template, json!({"list": visit.part(self.rows(visit)).await}))
            .stale_after(5))
    }

    async fn rows(&self, visit: &Visit) -> Outcome<Value> {
        let (list, states) = (visit.call(self.method, json!({})).await?, self.states(visit).await?);
        let texts =
            |item| self.fields.iter().map(|field| Value::text(item, field)).collect::<Vec<_>>();
        let mut items: Vec<_> =
            list.items("items").iter().map(|item| (texts(item), item)).collect();
        items.retain(|(texts, _)| visit.query.finds(texts));
        items.sort_by(|a, b| a.0.cmp(&b.0));
        let pager = visit.query.keep_page(&mut items, PAGE_SIZE);
        let rows = items.iter().map(|(texts, item)| {
            let states = texts.first().and_then(|name| states.get(*name));
            json!({"item": item, "tally": states.into_iter().flatten().copied().collect::<Tally>()})
        });
        Ok(json!({"rows": rows.collect::<Value>(), "pager": pager}))
    }

    async fn states(&self, visit: &Visit) -> Outcome<HashMap<String, Vec<State>>> {
        let mut states: HashMap<_, Vec<_>> = HashMap::new();
        let Some(name_for) = self.name_for else { return Ok(states) };
        let (apps, names) = (visit.applications().await?, visit.cluster_names());
        for member in apps.iter().map(|app| Member::new(app, &names)) {
            states.entry(name_for(&member).to_owned()).or_default().push(member.state);
        }
        Ok(states)
    }
}
