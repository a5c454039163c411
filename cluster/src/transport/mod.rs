//! HTTP to one API server: connections, credentials and their renewal.

mod body;
mod endpoint;
mod lanes;
#[cfg(test)]
mod tests;
mod usage;

use std::sync::Arc;

use argosy_model::{Time, error_chain};
use bytes::Bytes;
use chrono::Utc;
use http::header::{AUTHORIZATION, USER_AGENT};
use http::{HeaderMap, HeaderValue, Method, Request, StatusCode};
use http_body_util::Full;
use parking_lot::Mutex;
use tokio::time::{Duration, Instant};

pub(crate) use self::body::{Body, Lines};
pub use self::endpoint::ConnectError;
pub(crate) use self::endpoint::Endpoint;
use self::lanes::Lanes;
pub use self::usage::Usage;
use crate::credentials::Grant;
use crate::{ApiError, ConnectionState};

const AGENT: &str = concat!("argosy/", env!("CARGO_PKG_VERSION"));
/// A credential program runs no more often than this, however many requests fail.
const RENEWAL_INTERVAL: Duration = Duration::from_secs(2);

/// After a failed renewal of credentials that still work.
const RENEWAL_RETRY: Duration = Duration::from_secs(30);

const MAX_REPEATS: u32 = 3;

pub(crate) struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Body,
}

pub(crate) struct Transport {
    endpoint: Endpoint,
    login: tokio::sync::Mutex<Option<Login>>,
    state: Mutex<(ConnectionState, Option<Time>)>,
    usage: Usage,
}

struct Login {
    /// No other is tried before then.
    retry_at: Instant,
    outcome: Result<Arc<Session>, ApiError>,
}

/// Credentials, and the connections made with their client certificate.
struct Session {
    grant: Grant,
    lanes: Arc<Lanes>,
}

impl Transport {
    pub fn new(endpoint: Endpoint) -> Arc<Self> {
        let (login, state, usage) = Default::default();
        Arc::new(Self { endpoint, login, state, usage })
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    pub fn server(&self) -> &str {
        &self.endpoint.server
    }

    pub fn state(&self) -> (ConnectionState, Option<Time>) {
        self.state.lock().clone()
    }

    pub fn usage(&self) -> &Usage {
        &self.usage
    }

    /// Sends a request, and once more if fresh credentials may cure a 401.
    pub async fn send(
        &self,
        method: &Method,
        path: &str,
        headers: &HeaderMap,
        body: &Bytes,
    ) -> Result<Response, ApiError> {
        let request = || self.request(method, path, headers, body);
        let outcome = async {
            let session = self.session(None).await?;
            let response = self.exchange(&session, request()?).await?;
            if response.status != StatusCode::UNAUTHORIZED {
                return Ok(response);
            }
            let renewed = self.session(Some(&session)).await?;
            if renewed.grant.is_like(&session.grant) {
                return Ok(response);
            }
            self.exchange(&renewed, request()?).await
        };

        let outcome = outcome.await;
        self.record(method, &outcome);
        outcome
    }

    fn request(
        &self,
        method: &Method,
        path: &str,
        headers: &HeaderMap,
        body: &Bytes,
    ) -> Result<Request<Full<Bytes>>, ApiError> {
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.server()))
            .header(USER_AGENT, HeaderValue::from_static(AGENT))
            .body(Full::new(body.clone()))
            .map_err(|error| ApiError::InvalidRequest(error.to_string()))?;

        request.headers_mut().extend(self.endpoint.headers.clone());
        request.headers_mut().extend(headers.clone());
        Ok(request)
    }

    async fn exchange(
        &self,
        session: &Session,
        mut request: Request<Full<Bytes>>,
    ) -> Result<Response, ApiError> {
        if let Some(authorization) = &session.grant.authorization {
            request.headers_mut().insert(AUTHORIZATION, authorization.clone());
        }

        let mut repeats = 0;
        let (lane, response) = loop {
            let lane = session.lanes.pick();
            match lane.request(request.clone()).await {
                Err(error)
                    if repeats < MAX_REPEATS
                        && !error.is_connect()
                        && may_repeat(request.method(), &error) =>
                {
                    repeats += 1;
                }
                outcome => break (lane, outcome),
            }
        };

        let (head, body) =
            response.map_err(|error| unreachable(self.server(), &error))?.into_parts();
        let body = Body::new(body, lane, self.server());
        Ok(Response { status: head.status, headers: head.headers, body })
    }

    async fn session(&self, rejected: Option<&Arc<Session>>) -> Result<Arc<Session>, ApiError> {
        let mut login = self.login.lock().await;
        let current = login.as_ref().and_then(|login| login.outcome.as_ref().ok());
        let accepted = current
            .filter(|session| !rejected.is_some_and(|rejected| Arc::ptr_eq(rejected, session)));
        let (now, accepted) = (Utc::now(), accepted.cloned());

        let is_fresh =
            accepted.as_ref().is_some_and(|it| it.grant.renew_at.is_none_or(|time| now < time));
        if let Some(login) =
            login.as_ref().filter(|login| is_fresh || Instant::now() < login.retry_at)
        {
            return login.outcome.clone();
        }

        let time_left = |session: &Session| (session.grant.expires_at? - Utc::now()).to_std().ok();
        let renewal = Box::pin(self.log_in(current)).await;
        let (outcome, pause) = match (renewal, accepted.and_then(|it| Some((time_left(&it)?, it))))
        {
            (Err(error), Some((time_left, session))) => {
                tracing::warn!(%error, "could not renew credentials that are still valid");
                (Ok(session), time_left.min(RENEWAL_RETRY))
            }
            (outcome, _) => (outcome, RENEWAL_INTERVAL),
        };

        *login = Some(Login { retry_at: Instant::now() + pause, outcome: outcome.clone() });
        outcome
    }

    async fn log_in(&self, previous: Option<&Arc<Session>>) -> Result<Arc<Session>, ApiError> {
        let failed = |error: &(dyn std::error::Error + 'static)| ApiError::Credentials {
            server: self.server().into(),
            cause: error_chain(error),
        };
        let grant = self.endpoint.credentials.grant().await.map_err(|error| failed(&error))?;
        let lanes = match previous.filter(|previous| previous.grant.identity == grant.identity) {
            Some(previous) => previous.lanes.clone(),
            None => Lanes::new(&self.endpoint, grant.identity.as_ref()).map_err(|e| failed(&e))?,
        };
        Ok(Arc::new(Session { grant, lanes }))
    }

    fn record(&self, method: &Method, outcome: &Result<Response, ApiError>) {
        let status = outcome.as_ref().map(|response| response.status);
        self.usage.count_request(method, status.ok());
        let state = match status {
            Ok(StatusCode::UNAUTHORIZED) => {
                ConnectionState::Failed(format!("{} rejects the credentials", self.server()))
            }
            Ok(_) => ConnectionState::Connected,
            Err(error) => ConnectionState::Failed(error.to_string()),
        };
        *self.state.lock() = (state, Some(Time::now()));
    }
}

/// Names the innermost cause: the layers above it only say "client error".
fn unreachable(server: &str, error: &(dyn std::error::Error + 'static)) -> ApiError {
    let cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    ApiError::Unreachable { server: server.into(), cause: cause.to_string() }
}

/// A read may be repeated whatever broke its connection. A write only if the server says that it
/// never began it, as after the GOAWAY that EKS sends at random.
fn may_repeat(method: &Method, error: &(dyn std::error::Error + 'static)) -> bool {
    let causes = std::iter::successors(Some(error), |error| error.source());
    let mut resets = causes.filter_map(|cause| cause.downcast_ref::<h2::Error>());
    let was_not_begun = |error: &h2::Error| {
        let is_graceful = error.is_go_away() && error.reason() == Some(h2::Reason::NO_ERROR);
        error.is_remote() && (is_graceful || error.reason() == Some(h2::Reason::REFUSED_STREAM))
    };

    method == Method::GET || resets.any(was_not_begun)
}
