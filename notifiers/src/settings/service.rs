//! Reads a `service.*` key.

use std::time::Duration;

use argosy_model::backoff::Backoff;
use argosy_model::{Secret, duration};
use serde_json::Value;

use super::{Key, SECRET};
use crate::fields::Fields;
use crate::language::Dialect;
use crate::pace::RETRY;
use crate::services::{KINDS, Kind, Service, TIMEOUT};

const COMMON: [&str; 6] =
    ["insecureSkipVerify", "rateLimit", "retryMax", "retryWaitMin", "retryWaitMax", "timeout"];
const WITHOUT_EFFECT: [(&str, &str); 4] = [
    ("maxIdleConns", POOLING),
    ("maxIdleConnsPerHost", POOLING),
    ("maxConnsPerHost", POOLING),
    ("idleConnTimeout", POOLING),
];
const POOLING: &str = "each destination uses one connection at a time";

pub(super) fn read(key: &mut Key, kind: &str, secret: Option<&Secret>) -> Option<Service> {
    let Some(kind) = Kind::named(kind) else {
        let supported = KINDS.map(|kind| kind.name).join(", ");
        key.error(
            "",
            format!("the service type `{kind}` is unsupported; these are supported: {supported}"),
        );
        return None;
    };

    let mut settings = key.mapping()?;
    let mut missing = Vec::new();
    fill_in(&mut settings, secret, &mut missing);
    for name in missing.iter().filter(|_| secret.is_some()) {
        key.warn(&format!("${name}"), format!("{SECRET} has no key `{name}`"));
    }

    let fields = Fields(&settings);
    let rate = read_rate(key, fields).unwrap_or(kind.rate);
    let mut wait = |name, default| read_wait(key, fields, name).unwrap_or(default);
    let first = wait("retryWaitMin", RETRY.first);
    let backoff =
        Backoff { first, longest: wait("retryWaitMax", RETRY.longest).max(first), ..RETRY };

    let (max_retries, timeout) = (read_max_retries(key, fields), read_timeout(key, fields));

    has_its_settings(key, kind, fields).then(|| Service {
        max_retries,
        timeout,
        kind,
        interval: Duration::from_secs_f64(1.0 / rate),
        backoff,
        lacks_secret: !missing.is_empty(),
        legacy: key.dialect == Dialect::ArgoCd,
        settings,
    })
}

fn has_its_settings(key: &mut Key, kind: &Kind, fields: Fields) -> bool {
    let ignored = WITHOUT_EFFECT.map(|(name, _)| name);
    let known = [kind.required_settings, kind.other_settings, &COMMON, &ignored].concat();
    key.refuse_unknown(fields, &known, &format!("a setting of {}", kind.name));
    for (name, why) in WITHOUT_EFFECT.into_iter().filter(|(name, _)| fields.get(name).is_set()) {
        key.warn(name, format!("`{name}` has no effect: {why}"));
    }

    let lacking = kind.required_settings.iter().find(|name| !fields.get(name).is_set());
    lacking.inspect(|name| key.error("", format!("`{name}` is missing"))).is_none()
}

fn read_rate(key: &mut Key, fields: Fields) -> Option<f64> {
    let rate =
        fields.text("rateLimit").parse().ok().filter(|rate| (0.001..=10_000.0).contains(rate));
    if rate.is_none() && fields.get("rateLimit").is_set() {
        key.error("rateLimit", "`rateLimit` is messages a second, from 0.001 to 10000");
    }
    rate
}

fn read_max_retries(key: &mut Key, fields: Fields) -> Option<u32> {
    let count = fields.text("retryMax").parse().ok();
    if count.is_none() && fields.get("retryMax").is_set() {
        key.error("retryMax", "`retryMax` is a number of retries, such as 5");
    }
    count
}

/// A number is seconds, as Alertmanager's service has it.
fn read_timeout(key: &mut Key, fields: Fields) -> Duration {
    let text = fields.text("timeout");
    let timeout =
        text.parse().map(Duration::from_secs).ok().or_else(|| duration::parse(&text).ok());

    if timeout.is_none() && fields.get("timeout").is_set() {
        key.error("timeout", "`timeout` must be a duration, such as 90s");
    }
    timeout.filter(|it| !it.is_zero()).unwrap_or(TIMEOUT).min(Duration::from_hours(1))
}

/// A number is nanoseconds, as Go reads a duration from JSON.
fn read_wait(key: &mut Key, fields: Fields, name: &str) -> Option<Duration> {
    let field = Some(fields.get(name)).filter(|field| field.is_set())?;
    let wait = field
        .0
        .as_u64()
        .map(Duration::from_nanos)
        .or_else(|| duration::parse(&field.as_text()).ok());

    if wait.is_none() {
        key.error(name, format!("`{name}` must be a duration, such as 5s"));
    }
    wait.map(|wait| wait.clamp(RETRY.first, Duration::from_hours(1)))
}

/// Replaces each `$name` in a string. One that the Secret lacks stays, since it may be a password's.
fn fill_in(value: &mut Value, secret: Option<&Secret>, missing: &mut Vec<String>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| fill_in(item, secret, missing)),
        Value::Object(map) => map.values_mut().for_each(|item| fill_in(item, secret, missing)),
        Value::String(text) => {
            let mut pieces = text.split('$');
            let start = pieces.next().unwrap_or_default().to_owned();
            *text = pieces.fold(start, |filled, piece| {
                let in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
                let (name, rest) =
                    piece.split_at(piece.find(|c| !in_name(c)).unwrap_or(piece.len()));
                if let Some(value) = secret.and_then(|secret| secret.get(name)) {
                    return filled + value + rest;
                }
                missing.extend((!name.is_empty()).then(|| name.to_owned()));
                filled + "$" + piece
            });
        }
        _ => {}
    }
}

/// Credentials, whether they came from the Secret or were written in place.
pub(super) fn credentials(service: &Service) -> Vec<String> {
    let settings = Fields(&service.settings);
    let single = ["token", "password", "apiKey", "bearerToken", "signingSecret", "secret", "nkey"]
        .map(|name| settings.text(name));
    let by_recipient =
        ["apiKeys", "serviceKeys"].into_iter().flat_map(|name| settings.get(name).entries());
    let password = settings.get("basicAuth").text("password");
    single.into_iter().chain([password]).chain(by_recipient.map(|(_, key)| key.as_text())).collect()
}
