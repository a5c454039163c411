//! Checks and hashes passwords: one at a time, off the async threads, with limited attempts.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{Mutex, Semaphore};

use crate::error::{CallError, Code, Outcome};

const COST: u32 = 10;
const MAX_FAILURES: u32 = 5;
const LOCKOUT: Duration = Duration::from_mins(5);
const MAX_WAITING: usize = 50;
/// Bcrypt ignores what follows.
pub(crate) const MAX_PASSWORD_BYTES: usize = 72;

pub(super) struct Passwords {
    /// Held during each check, so that parallel guesses are counted like serial ones.
    failures: Arc<Mutex<Failures>>,
    waiting: Semaphore,
}

/// Only accounts with a password get an entry, so made-up names cannot fill or flush it.
#[derive(Default)]
pub(super) struct Failures(HashMap<String, (u32, Instant)>);

impl Default for Passwords {
    fn default() -> Self {
        Self { failures: Arc::default(), waiting: Semaphore::new(MAX_WAITING) }
    }
}

impl Passwords {
    /// Takes as long and says as little for an unknown or locked account as for a wrong password.
    pub async fn check(&self, account: &str, hash: Option<&str>, password: &str) -> Outcome<bool> {
        let _place = self.waiting.try_acquire().map_err(|_| {
            Code::ResourceExhausted.because(format!("more than {MAX_WAITING} logins are waiting"))
        })?;
        let mut failures = Arc::clone(&self.failures).lock_owned().await;
        let (account, password) = (account.to_owned(), password.to_owned());
        let hash = hash.map(|hash| hash.trim().to_owned());
        let check = move || {
            let Some(hash) = hash else {
                drop(bcrypt::hash(password, COST));
                return false;
            };
            let right = bcrypt::verify(password, &hash).unwrap_or(false);
            failures.admit(&account, right, Instant::now())
        };
        Ok(tokio::task::spawn_blocking(check).await?)
    }
}

impl Failures {
    pub fn admit(&mut self, account: &str, right: bool, now: Instant) -> bool {
        self.0.retain(|_, (_, last)| now.duration_since(*last) < LOCKOUT);
        let count = self.0.get(account).map_or(0, |(count, _)| *count);
        if count >= MAX_FAILURES {
            tracing::warn!(account, "login refused after {MAX_FAILURES} wrong passwords");
            return false;
        }

        if right {
            self.0.remove(account);
        } else {
            self.0.insert(account.to_owned(), (count + 1, now));
        }
        right
    }
}

pub(crate) async fn hash(password: &str) -> Outcome<String> {
    if password.len() > MAX_PASSWORD_BYTES {
        return Err(CallError::invalid(format!("the password is over {MAX_PASSWORD_BYTES} bytes")));
    }
    let password = password.to_owned();
    let hashed = tokio::task::spawn_blocking(|| bcrypt::hash(password, COST)).await?;
    hashed.map_err(|error| Code::Internal.caused_by(&error))
}
