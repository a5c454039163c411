//! Signing in with a password. Single sign-on and signing out are under `/auth`.

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::json;

use super::forms::{read_fields, refuse_forgery};
use super::live::Follows;
use super::page::{Page, anonymous_visit};
use super::query::Query;
use crate::api::Api;
use crate::error::{CallError, Outcome};
use crate::messages::{SessionCreateRequest, SessionResponse};

const RETURN: &str = "return_url";

/// Sends a stranger to the login page, which leads back to `wanted`.
pub(super) fn redirect(api: &Api, wanted: &Uri) -> Response {
    let root = &api.options().root_path;
    let wanted = wanted.path_and_query().map_or("/", |path| path.as_str());
    let query = Query::default().with(RETURN, &format!("{root}{wanted}"));
    Redirect::to(&format!("{root}/login{query}")).into_response()
}

pub(super) async fn show(State(api): State<Api>, uri: Uri, headers: HeaderMap) -> Response {
    login_page(api, &Query::parse(uri.query().unwrap_or_default().as_bytes()), None, &headers)
}

pub(super) async fn submit(State(api): State<Api>, headers: HeaderMap, body: Body) -> Response {
    let fields = match read_fields(body).await {
        Ok(fields) => fields,
        Err(error) => return login_page(api, &Query::default(), Some(error), &headers),
    };

    match new_session(&api, &fields, &headers).await {
        Ok(token) => {
            let location = own_address(fields.get(RETURN), &api.options().root_path);
            (api.cookie_scope().session(&token), Redirect::to(&location)).into_response()
        }
        Err(error) => login_page(api, &fields, Some(error), &headers),
    }
}

async fn new_session(api: &Api, fields: &Query, headers: &HeaderMap) -> Outcome<String> {
    refuse_forgery(headers)?;
    let request = SessionCreateRequest {
        username: fields.get("username").to_owned(),
        password: fields.get("password").to_owned(),
        token: String::new(),
    };

    let session: SessionResponse =
        anonymous_visit(api.clone()).call("session.SessionService/Create", &request).await?;
    Ok(session.token)
}

fn login_page(api: Api, fields: &Query, error: Option<CallError>, headers: &HeaderMap) -> Response {
    let return_to = own_address(fields.get(RETURN), &api.options().root_path);
    let data = json!({
        "provider": api.sessions().provider_name(),
        "provider_query": Query::default().with(RETURN, &return_to).to_string(),
        "return_to": return_to,
        "username": fields.get("username"),
        "problem": error.as_ref().map(|error| &error.message),
    });

    let page =
        Page::new("login", data).with_status(error.map(|error| error.status).unwrap_or_default());
    page.respond(&anonymous_visit(api), Follows::Nothing, headers)
}

/// `wanted` if it is one of our own paths, or else the first page. Browsers read `//` and `/\`
/// as the start of another host, and skip tabs and line ends in between.
fn own_address(wanted: &str, root: &str) -> String {
    let plain = wanted.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    let home = format!("{root}/");
    let is_own = plain && wanted.starts_with(&home) && !wanted.starts_with("//");
    if is_own { wanted.to_owned() } else { home }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_leads_only_to_our_own_pages() {
        assert_eq!(own_address("/cd/applications?q=a", "/cd"), "/cd/applications?q=a");
        assert_eq!(own_address("/other", "/cd"), "/cd/");
        for wanted in [
            "",
            "//a.example",
            "/\\a.example",
            "/\t/a.example",
            "https://a.example",
            "javascript:1",
        ] {
            assert_eq!(own_address(wanted, ""), "/", "{wanted}");
        }
    }
}
