//! Serves a page: who asks, the frame around it, its headers, and what to show if it fails.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use futures::future::{BoxFuture, FutureExt};
use serde_json::{Value, json};

use super::live::{self, Follows};
use super::query::Query;
use super::view::web_link;
use super::visit::Visit;
use super::{embedded, login};
use crate::api::Api;
use crate::auth::{Caller, cookies};
use crate::error::{CallError, Code, Outcome};

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const THEME_COOKIE: &str = "argosy.theme";

pub(super) type Builder = Arc<dyn Fn(Visit) -> BoxFuture<'static, Outcome<Page>> + Send + Sync>;

pub(super) struct Page {
    template: String,
    data: Value,
    status: StatusCode,
    /// When to look again, for what no watch reports.
    pub lifetime: Duration,
}

impl Page {
    pub fn new(template: &str, data: Value) -> Self {
        let template = format!("{template}.html");
        Self { template, data, status: StatusCode::OK, lifetime: Duration::from_secs(15) }
    }

    pub fn stale_after(self, seconds: u64) -> Self {
        Self { lifetime: Duration::from_secs(seconds), ..self }
    }

    pub fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    /// What an update replaces.
    pub fn main_part(mut self, visit: &Visit) -> Outcome<String> {
        self.add_surroundings(visit, Follows::Nothing, &HeaderMap::new());
        embedded::render(&self.template, Some("main"), &self.data)
    }

    pub fn respond(mut self, visit: &Visit, follows: Follows, headers: &HeaderMap) -> Response {
        self.add_surroundings(visit, follows, headers);
        let policies = [
            (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
            (header::X_FRAME_OPTIONS, "deny"),
            (header::REFERRER_POLICY, "same-origin"),
        ];

        match embedded::render(&self.template, None, &self.data) {
            Ok(html) => (self.status, policies, Html(html)).into_response(),
            Err(error) => (error.status, error.message).into_response(),
        }
    }

    fn add_surroundings(&mut self, visit: &Visit, follows: Follows, headers: &HeaderMap) {
        self.data["frame"] = frame(visit, follows, headers);
        self.data["root"] = visit.api.options().root_path.as_str().into();
        self.data["query"] = visit.query.to_value();
        self.data["search"] = visit.query.to_string().into();
    }
}

impl From<CallError> for Page {
    fn from(error: CallError) -> Self {
        let data = json!({"status": error.status.as_u16(), "message": error.message});
        Self::new("error", data).with_status(error.status)
    }
}

fn frame(visit: &Visit, follows: Follows, headers: &HeaderMap) -> Value {
    let config = visit.api.config();
    json!({
        "assets": format!("{}/assets/{}", visit.api.options().root_path, *embedded::FINGERPRINT),
        "theme": cookies::get(headers, THEME_COOKIE).filter(|theme| ["light", "dark"].contains(theme)),
        "user": visit.caller.is_signed_in().then_some(&visit.caller.username),
        "live": follows != Follows::Nothing,
        "banner": config.setting("ui.bannercontent"),
        "banner_link": config.setting("ui.bannerurl").and_then(web_link),
        "version": env!("CARGO_PKG_VERSION"),
    })
}

/// One address gives the page, and to an `EventSource`, its updates.
pub(super) fn page<F>(follows: Follows, build: fn(Visit) -> F) -> MethodRouter<Api>
where
    F: Future<Output = Outcome<Page>> + Send + 'static,
{
    let build: Builder = Arc::new(move |visit| build(visit).boxed());
    get(move |State(api), Path(path), uri, headers| serve(api, path, uri, headers, follows, build))
}

async fn serve(
    api: Api,
    path: HashMap<String, String>,
    uri: Uri,
    headers: HeaderMap,
    follows: Follows,
    build: Builder,
) -> Response {
    let is_update = accepts(&headers, "text/event-stream");
    let caller = match api.sessions().identify(&headers).await {
        Ok(caller) => caller,
        Err(error) if error.code != Code::Unauthenticated => return failure(api, error, &headers),
        Err(_) if is_update => return live::signed_out(),
        Err(_) => return login::redirect(&api, &uri),
    };

    let query = Query::parse(uri.query().unwrap_or_default().as_bytes());
    let visit = Visit { api, caller, path, query, is_update };
    if is_update {
        return live::updates(visit, follows, build);
    }
    build(visit.clone()).await.unwrap_or_else(Page::from).respond(&visit, follows, &headers)
}

pub(super) async fn missing(State(api): State<Api>, headers: HeaderMap) -> Response {
    if !accepts(&headers, "text/html") {
        return StatusCode::NOT_FOUND.into_response();
    }
    let caller = api.sessions().identify(&headers).await.unwrap_or_else(|_| Caller::anonymous());
    let page = Page::from(Code::NotFound.because("no page has this address"));
    page.respond(&Visit { caller, ..anonymous_visit(api) }, Follows::Nothing, &headers)
}

fn failure(api: Api, error: CallError, headers: &HeaderMap) -> Response {
    Page::from(error).respond(&anonymous_visit(api), Follows::Nothing, headers)
}

pub(super) fn anonymous_visit(api: Api) -> Visit {
    let (caller, path, query) = (Caller::anonymous(), HashMap::new(), Query::default());
    Visit { api, caller, path, query, is_update: false }
}

fn accepts(headers: &HeaderMap, media_type: &str) -> bool {
    let accepted = headers.get(header::ACCEPT).and_then(|value| value.to_str().ok());
    accepted.is_some_and(|types| types.contains(media_type))
}
