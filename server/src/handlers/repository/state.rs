//! Whether a repository can be reached, remembered briefly so that a list is not a storm.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use argosy_model::{Repository, Time, error_chain};
use parking_lot::Mutex;

use tokio::time::timeout;

use crate::api::Call;
use crate::error::{CallError, Outcome};
use crate::messages::ConnectionState;
use crate::names::without_password;

const DEADLINE: Duration = Duration::from_secs(20);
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

    let outcome = probe(call, &repository).await;
    let (now, state) = (Instant::now(), state(&outcome));
    let mut known = states.until.lock();
    known.retain(|_, (until, _)| now < *until);
    known.insert(
        key,
        (now + if outcome.is_ok() { SUCCESS_LIFETIME } else { FAILURE_LIFETIME }, state.clone()),
    );
    state
}

pub(super) async fn probe(call: &Call, repository: &Repository) -> Outcome<()> {
    let problem = match timeout(DEADLINE, call.api.backend().sources.check_access(repository)).await
    {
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
