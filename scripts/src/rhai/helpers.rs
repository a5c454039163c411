//! The functions that Argosy adds to Rhai's own. Times are seconds since 1970.

use std::fmt::{Display, Write};

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use chrono::{DateTime, Datelike, SecondsFormat, Timelike, Utc};
use chrono_tz::Tz;
use rhai::{Array, Dynamic, Engine, EvalAltResult};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{from_dynamic, limits, to_dynamic};
use crate::gotemplate::{patterns, query_escape};

type Outcome<T> = Result<T, Box<EvalAltResult>>;

pub(super) fn register(engine: &mut Engine) {
    register_time(engine);
    register_text(engine);
    register_formats(engine);
    // Rhai's own `sleep` would hold a thread without counting against any limit.
    engine.register_fn("sleep", |_: i64| refuse_sleep());
    engine.register_fn("sleep", |_: f64| refuse_sleep());
}

fn register_time(engine: &mut Engine) {
    engine
        .register_fn("now", || Utc::now().timestamp())
        .register_fn("parse_time", parse_time)
        .register_fn("seconds_since", |time: &str| -> Outcome<i64> {
            Ok(Utc::now().timestamp() - parse_time(time)?)
        })
        .register_fn("duration", |text: &str| -> Outcome<i64> {
            let duration = argosy_model::duration::parse(text).map_err(failure)?;
            duration.as_secs().try_into().map_err(failure)
        })
        .register_fn("format_time", |time: i64| -> Outcome<String> {
            Ok(in_zone(time, "UTC")?.to_rfc3339_opts(SecondsFormat::Secs, true))
        })
        .register_fn("format_time", |time: i64, format: &str| format_time(time, format, "UTC"))
        .register_fn("format_time", format_time)
        .register_fn("hour", |time: i64, zone: &str| -> Outcome<i64> {
            Ok(in_zone(time, zone)?.hour().into())
        })
        .register_fn("weekday", |time: i64, zone: &str| -> Outcome<String> {
            Ok(in_zone(time, zone)?.weekday().to_string())
        });
}

fn register_text(engine: &mut Engine) {
    engine
        .register_fn("matches", |text: &str, pattern: &str| -> Outcome<bool> {
            Ok(patterns::compile(pattern)?.is_match(text))
        })
        .register_fn("matches_glob", |text: &str, pattern: &str| {
            argosy_model::glob::matches(pattern, text)
        })
        .register_fn("replace_regex", |text: &str, pattern: &str, with: &str| -> Outcome<String> {
            Ok(patterns::replace_all(&patterns::compile(pattern)?, text, with)?)
        })
        .register_fn("trimmed", |text: &str| text.trim().to_owned())
        .register_fn("join", join);
}

fn register_formats(engine: &mut Engine) {
    engine
        .register_fn("parse_json", |text: &str| -> Outcome<Dynamic> {
            Ok(to_dynamic(&serde_json::from_str(text).map_err(failure)?))
        })
        .register_fn("parse_yaml", |text: &str| -> Outcome<Dynamic> {
            Ok(to_dynamic(&argosy_model::yaml::read_value(text).map_err(failure)?))
        })
        .register_fn("to_json", to_json)
        .register_fn("to_json", |map: rhai::Map| to_json(map.into()))
        .register_fn("to_yaml", |value: Dynamic| -> Outcome<String> {
            Ok(argosy_model::yaml::write(&from_dynamic(&value).map_err(failure)?))
        })
        .register_fn("base64_encode", |text: &str| BASE64_STANDARD.encode(text))
        .register_fn("base64_decode", |text: &str| -> Outcome<String> {
            String::from_utf8(BASE64_STANDARD.decode(text).map_err(failure)?).map_err(failure)
        })
        .register_fn("sha256", |text: &str| hex::encode(Sha256::digest(text)))
        .register_fn("url_encode", query_escape)
        .register_fn("parse_url", parse_url);
}

#[expect(clippy::unnecessary_box_returns, reason = "Rhai's errors are boxed")]
fn failure(cause: impl Display) -> Box<EvalAltResult> {
    Box::new(cause.to_string().into())
}

fn refuse_sleep() -> Outcome<()> {
    Err("scripts cannot sleep".into())
}

fn parse_time(text: &str) -> Outcome<i64> {
    let time = DateTime::parse_from_rfc3339(text);
    Ok(time.map_err(|_| format!("{text:?} is not an RFC 3339 time"))?.timestamp())
}

fn in_zone(time: i64, zone: &str) -> Outcome<DateTime<Tz>> {
    let zone: Tz = zone.parse().map_err(|_| format!("unknown time zone {zone:?}"))?;
    Ok(DateTime::from_timestamp(time, 0).ok_or("the time is out of range")?.with_timezone(&zone))
}

fn format_time(time: i64, format: &str, zone: &str) -> Outcome<String> {
    let mut text = String::new();
    write!(text, "{}", in_zone(time, zone)?.format(format))
        .map_err(|_| format!("{format:?} is not a strftime format"))?;
    Ok(text)
}

fn join(items: Array, separator: &str) -> Outcome<String> {
    if items.len().saturating_mul(separator.len()) > limits::TEXT_BYTES {
        return Err("the joined text is too long".into());
    }
    Ok(items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator))
}

#[expect(clippy::needless_pass_by_value, reason = "Rhai passes arguments by value")]
fn to_json(value: Dynamic) -> Outcome<String> {
    Ok(from_dynamic(&value).map_err(failure)?.to_string())
}

fn parse_url(text: &str) -> Outcome<Dynamic> {
    let url = url::Url::parse(text).map_err(failure)?;
    Ok(to_dynamic(&json!({
        "scheme": url.scheme(),
        "host": url.host_str(),
        "port": url.port_or_known_default(),
        "path": url.path(),
        "query": url.query(),
    })))
}
