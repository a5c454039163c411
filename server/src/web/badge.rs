//! `/api/badge`: the health and sync status of an Application or a project, as an image. Once
//! `statusbadge.enabled` is on, it needs no login.

use std::collections::HashMap;

use argosy_model::{HealthStatusCode as Health, ObjectName, SyncStatusCode as Sync};
use argosy_scripts::tera::{Escape, Markup};
use axum::extract::{Query, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::IntoResponse;

use crate::api::Api;

const GREEN: &str = "#1a7f37";
const GREY: &str = "#57606a";

pub(super) async fn show(
    State(api): State<Api>,
    Query(query): Query<HashMap<String, String>>,
) -> impl IntoResponse {
    let given = |name: &str| query.get(name).map_or("", String::as_str);
    let (hub, is_enabled) = (api.hub(), api.config().allows("statusbadge.enabled", false));
    let namespace = Some(given("namespace")).filter(|it| !it.is_empty()).unwrap_or(hub.namespace());

    let apps = match given("name") {
        _ if !is_enabled => Vec::new(),
        "" => hub
            .applications()
            .list()
            .into_iter()
            .filter(|app| app.spec.project_name() == given("project"))
            .collect(),
        name => Vec::from_iter(hub.applications().get(&ObjectName::new(namespace, name))),
    };

    let worse = |one: Health, other: Health| if other.is_worse_than(one) { other } else { one };
    let health =
        apps.iter().map(|app| app.status.health.status).reduce(worse).unwrap_or(Health::Unknown);
    let sync = apps
        .iter()
        .map(|app| app.status.sync.status)
        .min_by_key(|sync| *sync == Sync::Synced)
        .unwrap_or(Sync::Unknown);

    let mut cells = vec![
        (health.to_string(), colour_of(health)),
        (sync.to_string(), if sync == Sync::Synced { GREEN } else { "#9a6700" }),
    ];
    if is_enabled && apps.is_empty() && !given("name").is_empty() {
        cells = vec![("Not Found".to_owned(), GREY)];
    }

    if let [app] = &apps[..] {
        let length = if given("keepFullRevision") == "true" { usize::MAX } else { 7 };
        cells.extend(
            (given("revision") == "true")
                .then(|| (app.status.sync.revision.chars().take(length).collect(), GREY)),
        );
        cells.splice(
            ..0,
            (given("showAppName") == "true").then(|| (app.metadata.name.clone(), GREY)),
        );
    }
    ([(CONTENT_TYPE, "image/svg+xml"), (CACHE_CONTROL, "private, no-store")], image(&cells))
}

fn colour_of(health: Health) -> &'static str {
    match health {
        Health::Healthy => GREEN,
        Health::Degraded => "#cf222e",
        Health::Progressing => "#0969da",
        _ => GREY,
    }
}

fn image(cells: &[(String, &str)]) -> String {
    let mut end = 0;
    let cell = |(text, colour): &(String, &str)| {
        let (start, width, text) =
            (end, 7 * text.len() + 12, Escape::text(Markup::Html).apply(text));
        end += width;
        format!(
            r##"<rect x="{start}" width="{width}" height="20" fill="{colour}"/><text x="{}" y="14" fill="#fff">{text}</text>"##,
            start + width / 2
        )
    };

    let body = cells.iter().map(cell).collect::<Vec<_>>().concat();
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{end}" height="20" font-family="Verdana,sans-serif" font-size="11" text-anchor="middle">{body}</svg>"#
    )
}
