//! Runs one call, whichever protocol brought it: access rule, handler, audit.

mod access;
mod call;
mod rights;
mod route;
mod table;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use argosy_cluster::Hub;
use argosy_model::Config;
use axum::http::HeaderMap;
use futures::stream::{self, BoxStream, StreamExt};
use serde_json::Value;
use tokio::time::{sleep, timeout};

use crate::auth::{Caller, Sessions, cookies};
use crate::error::{CallError, Code, Outcome};
use crate::handlers::Caches;
use crate::json::Fields;
use crate::server::{Backend, ServerOptions};

pub(crate) use access::{Access, find};
pub(crate) use call::Call;
pub use call::Reply;
pub use rights::Rights;
pub(crate) use route::{Binding, Route};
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
    pub async fn call(&self, caller: &Caller, method: &str, request: Value) -> Outcome<Reply> {
        let route = Route::named(method)?;
        self.run(route, caller.clone(), route.request.conform(request)?).await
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
        let call = Call::new(self.clone(), caller, request);
        if route.is_read() {
            return execute(route, call).await;
        }
        // A task of its own, so that a caller who hangs up leaves nothing half done or unaudited.
        tokio::spawn(execute(route, call)).await?
    }
}

async fn execute(route: &'static Route, mut call: Call) -> Outcome<Reply> {
    let original = call.clone();
    let attempt = async {
        route.access.check(&mut call).await?;
        (route.handler)(call).await
    };
    let late = || Code::DeadlineExceeded.because(format!("no answer within {DEADLINE:?}"));
    let outcome = timeout(DEADLINE, attempt).await.unwrap_or_else(|_| Err(late()));
    if !route.is_read() {
        audit(route, &original, outcome.as_ref().err());
    }
    outcome.map(|reply| match reply {
        Reply::Stream(items) => Reply::Stream(while_permitted(items, route, original)),
        whole => whole,
    })
}

/// Names the object but not the request, which may hold credentials.
fn audit(route: &Route, call: &Call, error: Option<&CallError>) {
    let user = match call.text("username") {
        claimed if matches!(route.access, Access::Public) && !claimed.is_empty() => claimed,
        _ => &call.caller.username,
    };
    let user: String = user.chars().take(256).collect();
    let outcome = error.map_or_else(|| "OK".to_owned(), |error| format!("{:?}", error.code));
    let object = route.access.object_of(call);
    tracing::info!(target: "audit", user, method = route.method, object, outcome, "API call");
}

/// Ends a stream, with the reason, once its token or its right has ended.
fn while_permitted(
    items: BoxStream<'static, Outcome<Value>>,
    route: &'static Route,
    mut call: Call,
) -> BoxStream<'static, Outcome<Value>> {
    let lapse = Box::pin(async move {
        loop {
            sleep(STREAM_CHECK_INTERVAL).await;
            if let Err(error) = route.access.check(&mut call).await {
                return error;
            }
        }
    });
    let guarded = stream::unfold(Some((items, lapse)), |state| async {
        let (mut items, mut lapse) = state?;
        tokio::select! {
            biased;
            error = &mut lapse => Some((Err(error), None)),
            item = items.next() => item.map(|item| (item, Some((items, lapse)))),
        }
    });
    guarded.boxed()
}
