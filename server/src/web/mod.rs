//! The web pages.
//!
//! ```text
//! GET ──► Visit ──► pages ──► view ──► templates ──► a whole page, or
//!           │       (ask)     (pure)                 live: its main part again after each change
//! POST ─► forms ──► Api::call, with the API's access rules and audit
//! ```
//!
//! Pages hold no rights of their own. They make the API's calls as the visitor, and filter long
//! lists with the API's [`Rights`](crate::Rights), which spares turning a whole fleet into JSON.

mod badge;
mod embedded;
mod forms;
mod live;
mod login;
mod page;
mod pages;
mod query;
pub(crate) mod view;
mod visit;

use axum::Router;
use axum::routing::get;

use self::forms::form;
use self::live::Follows;
use self::page::page;
use self::pages::{application, applications, editor, fleet, notifications, settings};
use crate::api::Api;

/// Paths that Argo CD also has mean the same here, because old alerts and bookmarks carry them.
pub(crate) fn routes() -> Router<Api> {
    Router::new()
        .route("/api/badge", axum::routing::get(badge::show))
        .route("/", page(Follows::Fleet, fleet::overview))
        .route("/applicationsets", page(Follows::Fleet, fleet::overview))
        .route("/applicationsets/{namespace}/{name}", page(Follows::Fleet, fleet::one_set))
        .route("/applicationsets/{namespace}/{name}/approve", form(forms::approve))
        .route("/applicationsets/{namespace}/{name}/rollout/{verb}", form(forms::steer_rollout))
        .route("/holds/{name}/release", form(forms::release_hold))
        .route("/applications", page(Follows::Fleet, applications::list))
        .route("/applications/{name}", page(Follows::Application, application::show))
        .route("/applications/{namespace}/{name}", page(Follows::Application, application::show))
        .route("/applications/{namespace}/{name}/{verb}", form(forms::change_application))
        .route("/new/application", page(Follows::Nothing, editor::blank).merge(form(forms::create)))
        .route("/notifications", page(Follows::Clock, notifications::deliveries))
        .route(
            "/notifications/playground",
            page(Follows::Nothing, notifications::playground).merge(form(forms::try_notification)),
        )
        .route("/settings/clusters", page(Follows::Clock, settings::clusters))
        .route("/settings/repos", page(Follows::Clock, settings::repositories))
        .route("/settings/projects", page(Follows::Clock, settings::projects))
        .route("/login", get(login::show).post(login::submit))
        .route("/assets/{fingerprint}/{name}", get(embedded::serve))
        .fallback(page::missing)
}
