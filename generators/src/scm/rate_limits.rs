//! Keeps every set away from a host that has told one of them to wait.

use std::collections::HashMap;

use chrono::{DateTime, TimeDelta, Utc};
use parking_lot::Mutex;
use reqwest::{StatusCode, header::HeaderMap};

use super::{authorization::Fingerprint, error::HostError};

/// A host's origin, and the credential whose requests it counts.
type Account = (String, Fingerprint);

#[derive(Default)]
pub(super) struct RateLimits(Mutex<HashMap<Account, DateTime<Utc>>>);

impl RateLimits {
    pub(super) fn check(&self, account: &Account) -> Result<(), HostError> {
        let (mut waits, now) = (self.0.lock(), Utc::now());
        waits.retain(|_, until| *until > now);
        waits.get(account).map_or(Ok(()), |until| Err(limited(account, *until)))
    }

    /// Notes what an answer says about the limit. An error if that is all it says.
    pub(super) fn observe(
        &self,
        account: &Account,
        status: StatusCode,
        headers: &HeaderMap,
    ) -> Result<(), HostError> {
        let Some(until) = wait_until(status, headers, Utc::now()) else { return Ok(()) };
        self.0.lock().insert(account.clone(), until);
        if status.is_client_error() && status != StatusCode::NOT_FOUND || status.is_server_error() {
            return Err(limited(account, until));
        }
        Ok(())
    }
}

fn limited(account: &Account, until: DateTime<Utc>) -> HostError {
    HostError::RateLimited { origin: account.0.clone(), until: until.into() }
}

fn wait_until(
    status: StatusCode,
    headers: &HeaderMap,
    now: DateTime<Utc>,
) -> Option<DateTime<Utc>> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    // GitHub and Azure DevOps put an `x-` before the name; GitLab does not.
    let limit = |name: &str| {
        header(&format!("x-ratelimit-{name}")).or(header(&format!("ratelimit-{name}")))
    };
    let retry_after = header("retry-after").and_then(|value| match value.parse::<u32>() {
        Ok(seconds) => Some(now + TimeDelta::seconds(seconds.into())),
        Err(_) => DateTime::parse_from_rfc2822(value).ok().map(|date| date.to_utc()),
    });
    let reset = limit("reset").and_then(|epoch| DateTime::from_timestamp(epoch.parse().ok()?, 0));
    let exhausted = limit("remaining") == Some("0");
    let refused =
        status == StatusCode::TOO_MANY_REQUESTS || (exhausted && status == StatusCode::FORBIDDEN);
    let until = retry_after
        .or(reset.filter(|_| exhausted || refused))
        .or(refused.then(|| now + TimeDelta::minutes(1)))?;
    Some(until.min(now + TimeDelta::hours(1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_as_long_as_the_host_says() {
        let now = DateTime::from_timestamp(1000, 0).unwrap();
        let exhausted = [("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1300")];
        for (status, headers, seconds) in [
            (403, &exhausted[..], Some(300)),
            (200, &exhausted, Some(300)),
            (200, &[("x-ratelimit-remaining", "1"), ("x-ratelimit-reset", "1300")], None),
            (403, &[("retry-after", "7")], Some(7)),
            (429, &[("retry-after", "Thu, 01 Jan 1970 00:17:00 GMT")], Some(20)),
            (429, &[("ratelimit-reset", "1030")], Some(30)),
            (429, &[("retry-after", "4000000000")], Some(3600)),
            (429, &[], Some(60)),
            (403, &[], None),
        ] {
            let map =
                headers.iter().map(|(k, v)| (k.parse().unwrap(), v.parse().unwrap())).collect();
            let until = wait_until(StatusCode::from_u16(status).unwrap(), &map, now);
            assert_eq!(
                until.map(|until| (until - now).num_seconds()),
                seconds,
                "{status} {headers:?}"
            );
        }
    }
}
