//! Runs one call, whichever protocol brought it: access rule, handler, audit.

mod access;
mod call;
mod reply;
mod rights;
mod route;
mod rules;
mod table;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use argosy_cluster::Hub;
use argosy_model::Config;
use axum::http::HeaderMap;
use futures::stream::{self, BoxStream, StreamExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::{sleep, timeout};

use crate::auth::{Caller, Sessions, cookies};
use crate::error::{CallError, Code, Outcome};
use crate::handlers::Caches;
use crate::json::to_json;
use crate::server::{Backend, ServerOptions};
use crate::wire::{Message, WireType};
use access::Requirement;

pub(crate) use access::find;
pub(crate) use call::Call;
pub(crate) use reply::{List, Listed, Reply, Streamed};
pub use rights::Rights;
pub(crate) use route::{Binding, Route};
pub(crate) use rules::Access;
pub(crate) use table::routes;

/// Until a call's reply, or the start of its stream.
const DEADLINE: Duration = Duration::from_mins(3);
const STREAM_CHECK_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Api(Arc<Shared>);

struct Shared {
    options: ServerOptions,
    backend: Backend,
    sessions: Sessions,
    caches: Caches,
    /// Who every request is from, when the API runs inside the command line.
    trusted: Option<Caller>,
}

impl Api {
    pub(crate) fn new(options: ServerOptions, backend: Backend, trusted: Option<Caller>) -> Self {
        let sessions = Sessions::new(backend.hub.clone(), &options.dex_server);
        Self(Arc::new(Shared { options, backend, sessions, caches: Caches::default(), trusted }))
    }

    pub fn options(&self) -> &ServerOptions {
        &self.0.options
    }

    pub fn backend(&self) -> &Backend {
        &self.0.backend
    }

    pub fn hub(&self) -> &Hub {
        &self.0.backend.hub
    }

    pub fn config(&self) -> Arc<Config> {
        self.hub().config()
    }

    pub fn sessions(&self) -> &Sessions {
        &self.0.sessions
    }

    pub(crate) fn caches(&self) -> &Caches {
        &self.0.caches
    }

    /// The caller's rights under the present policy. Ask again for each new decision.
    pub fn rights(&self, caller: &Caller) -> Rights {
        Rights::new(self.hub().clone(), self.sessions().policy(), caller.clone())
    }

    pub fn cookie_scope(&self) -> cookies::Scope {
        let behind_tls = self.config().setting("url").is_some_and(|url| url.starts_with("https:"));
        let root = self.options().root_path.as_str();
        let path = if root.is_empty() { "/" } else { root }.to_owned();
        cookies::Scope { path, secure: !self.options().insecure || behind_tls }
    }

    /// Makes a call as `caller`, with the checks and the audit of any other. `method` is the gRPC
    /// name, such as `application.ApplicationService/Sync`.
    pub(crate) async fn call<R: WireType + Serialize, T: DeserializeOwned>(
        &self,
        caller: &Caller,
        method: &str,
        request: &R,
    ) -> Outcome<T> {
        let route = Route::named(method)?;
        if route.request.name != R::message().name {
            return Err(Code::Internal.because(format!("{method} takes a {}", route.request.name)));
        }

        let reply = self.run(route, caller.clone(), to_json(request)).await?;
        Ok(argosy_model::parse_value(reply.into_value()?)?)
    }

    /// Comes before a request's body is read, so that strangers cannot make us hold one.
    pub(crate) async fn identify(&self, route: &Route, headers: &HeaderMap) -> Outcome<Caller> {
        if let Some(trusted) = &self.0.trusted {
            return Ok(trusted.clone());
        }
        match self.sessions().identify(headers).await {
            Err(_) if matches!(route.access, Access::Public) => Ok(Caller::anonymous()),
            identified => identified,
        }
    }

    pub(crate) async fn run(
        &self,
        route: &'static Route,
        caller: Caller,
        request: Value,
    ) -> Outcome<Reply> {
        let call = Call::new(self.clone(), caller);
        if route.is_read() {
            return execute(route, call, request).await;
        }

        // A task of its own, so that a caller who hangs up leaves nothing half done or unaudited.
        tokio::spawn(execute(route, call, request)).await?
    }
}

/// The gRPC name, the request and the reply of every call that is served.
pub fn methods() -> impl Iterator<Item = (&'static str, &'static Message, &'static Message)> {
    routes().iter().map(|route| (route.method.as_str(), route.request, route.reply))
}

async fn execute(route: &'static Route, mut call: Call, request: Value) -> Outcome<Reply> {
    let mut requirement = Requirement::Token;
    let attempt = async {
        check_token(route, &call)?;
        let prepared = (route.prepare)(&call, request)?;
        requirement = prepared.requirement;
        requirement.check(&mut call).await?;
        (prepared.run)(call.clone()).await
    };
    let late = || Code::DeadlineExceeded.because(format!("no answer within {DEADLINE:?}"));
    let outcome = timeout(DEADLINE, attempt).await.unwrap_or_else(|_| Err(late()));

    if !route.is_read() {
        audit(route, &call.caller, &requirement, outcome.as_ref().err());
    }

    outcome.map(|reply| match reply {
        Reply::Stream(items) => Reply::Stream(while_permitted(items, route, call, requirement)),
        whole => whole,
    })
}

fn check_token(route: &Route, call: &Call) -> Outcome<()> {
    match route.access {
        Access::Public => Ok(()),
        _ => call.api.sessions().still_valid(&call.caller),
    }
}

/// Names the object but not the request, which may hold credentials.
fn audit(route: &Route, caller: &Caller, requirement: &Requirement, error: Option<&CallError>) {
    let user = match requirement {
        Requirement::Password(claimed) if !claimed.is_empty() => claimed,
        _ => &caller.username,
    };
    let user: String = user.chars().take(256).collect();

    let outcome = error.map_or_else(|| "OK".to_owned(), |error| format!("{:?}", error.code));
    let object = requirement.object();
    tracing::info!(target: "audit", user, method = route.method, object, outcome, "API call");
}

/// Ends a stream, with the reason, once its token or its right has ended.
fn while_permitted(
    items: BoxStream<'static, Outcome<Value>>,
    route: &'static Route,
    mut call: Call,
    requirement: Requirement,
) -> BoxStream<'static, Outcome<Value>> {
    let refusal = Box::pin(async move {
        loop {
            sleep(STREAM_CHECK_INTERVAL).await;
            let verdict = async {
                check_token(route, &call)?;
                requirement.check(&mut call).await
            };
            if let Err(error) = verdict.await {
                return error;
            }
        }
    });

    let guarded = stream::unfold(Some((items, refusal)), |state| async {
        let (mut items, mut refusal) = state?;
        tokio::select! {
            biased;
            error = &mut refusal => Some((Err(error), None)),
            item = items.next() => item.map(|item| (item, Some((items, refusal)))),
        }
    });
    guarded.boxed()
}
