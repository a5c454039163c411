//! Whether a repository can be reached, remembered briefly so that a list is not a storm.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use argosy_model::{Repository, Time, error_chain};
use parking_lot::Mutex;

use tokio::time::timeout;

use crate::api::{Api, Call};
use crate::error::{CallError, Outcome};
use crate::messages::ConnectionState;
use crate::names::without_password;

const DEADLINE: Duration = Duration::from_secs(20);
/// How long a list waits for one repository.
const PATIENCE: Duration = Duration::from_secs(4);
const SUCCESS_LIFETIME: Duration = Duration::from_mins(1);
const FAILURE_LIFETIME: Duration = Duration::from_secs(30);

/// By a hash of all the repository's settings, so that a change is tried at once.
#[derive(Default)]
pub(crate) struct States {
    hasher: RandomState,
    until: Mutex<HashMap<u64, (Instant, ConnectionState)>>,
}

pub(super) async fn of(
    call: &Call,
    repository: Outcome<Repository>,
    refresh: bool,
) -> ConnectionState {
    let repository = match repository {
        Ok(repository) => repository,
        Err(error) => return state(&Err(error)),
    };
    let states = &call.api.caches().repository_states;
    let key = states.hasher.hash_one(&repository);
    let known = states.until.lock().get(&key).filter(|(until, _)| Instant::now() < *until).cloned();
    if let Some((_, known)) = known.filter(|_| !refresh) {
        return known;
    }

    // The check outlives a caller who stops waiting, and the next one finds its outcome.
    let checking = tokio::spawn(check(call.api.clone(), repository, key));
    match timeout(if refresh { DEADLINE * 2 } else { PATIENCE }, checking).await {
        Ok(Ok(state)) => state,
        Ok(Err(error)) => state(&Err(error.into())),
        Err(_) => {
            let unknown = ConnectionState {
                status: "Unknown".into(),
                message: "It has not answered yet.".into(),
                attempted_at: Some(Time::now()),
            };
            states.remember(key, DEADLINE, unknown)
        }
    }
}

impl States {
    fn remember(&self, key: u64, lifetime: Duration, state: ConnectionState) -> ConnectionState {
        let (now, mut known) = (Instant::now(), self.until.lock());
        known.retain(|_, (until, _)| now < *until);
        known.insert(key, (now + lifetime, state.clone()));
        state
    }
}

async fn check(api: Api, repository: Repository, key: u64) -> ConnectionState {
    let outcome = reach(&api, &repository).await;
    let lifetime = if outcome.is_ok() { SUCCESS_LIFETIME } else { FAILURE_LIFETIME };

    api.caches().repository_states.remember(key, lifetime, state(&outcome))
}

pub(super) async fn probe(call: &Call, repository: &Repository) -> Outcome<()> {
    reach(&call.api, repository).await
}

async fn reach(api: &Api, repository: &Repository) -> Outcome<()> {
    let problem = match timeout(DEADLINE, api.backend().sources.check_access(repository)).await {
        Ok(Ok(())) => return Ok(()),
        Ok(Err(error)) => without_password(&error_chain(&error)),
        Err(_) => format!("no answer within {DEADLINE:?}"),
    };

    Err(CallError::invalid(problem).during("unable to connect to the repository"))
}

fn state(outcome: &Outcome<()>) -> ConnectionState {
    let (status, message) = outcome
        .as_ref()
        .map_or_else(|error| ("Failed", error.message.as_str()), |()| ("Successful", ""));
    ConnectionState {
        status: status.into(),
        message: message.into(),
        attempted_at: Some(Time::now()),
    }
}
