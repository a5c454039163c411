//! Dates and durations.

use chrono::Utc;

use super::{Function, ok};
use crate::gotemplate::time::{self, SECOND};
use crate::gotemplate::{Time, Value};

const HTML_DATE: &str = "2006-01-02";
const DAY: i64 = 86_400 * SECOND;
const UNITS: [(i64, &str); 6] = [
    (365 * DAY, "y"),
    (30 * DAY, "mo"),
    (DAY, "d"),
    (3600 * SECOND, "h"),
    (60 * SECOND, "m"),
    (SECOND, "s"),
];

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("now", 0, |_| ok(Utc::now())),
    Function::new("date", 2, |a| ok(moment(a.value(1)).in_zone("UTC").format(a.text(0)?))),
    Function::new("dateInZone", 3, |a| {
        ok(moment(a.value(1)).in_zone(a.text(2)?).format(a.text(0)?))
    })
    .alias(&["date_in_zone"]),
    Function::new("htmlDate", 1, |a| ok(moment(a.value(0)).in_zone("UTC").format(HTML_DATE))),
    Function::new("htmlDateInZone", 2, |a| {
        ok(moment(a.value(0)).in_zone(a.text(1)?).format(HTML_DATE))
    }),
    Function::new("toDate", 2, |a| {
        Ok(Value::Time(Time::parse(a.text(0)?, a.text(1)?).unwrap_or_else(|_| Time::zero())))
    }),
    Function::new("mustToDate", 2, |a| Time::parse(a.text(0)?, a.text(1)?).map(Value::Time)),
    Function::new("dateModify", 2, |a| {
        a.time(1)?.add(time::parse_duration(a.text(0)?).unwrap_or(0)).map(Value::Time)
    })
    .alias(&["date_modify"]),
    Function::new("mustDateModify", 2, |a| {
        a.time(1)?.add(time::parse_duration(a.text(0)?)?).map(Value::Time)
    })
    .alias(&["must_date_modify"]),
    Function::new("unixEpoch", 1, |a| ok(a.time(0)?.to_utc().timestamp().to_string())),
    Function::new("ago", 1, |a| {
        ok(time::format_duration(time::round(age(&moment(a.value(0))), SECOND)))
    }),
    Function::new("duration", 1, |a| {
        ok(time::format_duration(seconds(a.value(0)).wrapping_mul(SECOND)))
    }),
    Function::new("durationRound", 1, |a| ok(largest_unit(a.value(0)))),
];

/// A time, or seconds since 1970. Sprig takes anything else for the present.
fn moment(value: &Value) -> Time {
    match value {
        Value::Time(time) => time.clone(),
        Value::Int(seconds) | Value::Int64(seconds) => Time::from_unix(*seconds),
        _ => Utc::now().into(),
    }
}

fn age(time: &Time) -> i64 {
    Time::from(Utc::now()).since(time)
}

fn seconds(value: &Value) -> i64 {
    match value {
        Value::Text(text) => text.parse().unwrap_or(0),
        Value::Int64(seconds) => *seconds,
        _ => 0,
    }
}

fn largest_unit(value: &Value) -> String {
    let nanoseconds = match value {
        Value::Text(text) => time::parse_duration(text).unwrap_or(0),
        Value::Int64(nanoseconds) => *nanoseconds,
        Value::Time(time) => age(time),
        _ => 0,
    };

    let size = nanoseconds.saturating_abs();
    let unit = UNITS.into_iter().find(|(unit, _)| size > *unit);
    unit.map_or_else(|| "0s".into(), |(unit, name)| format!("{}{name}", size / unit))
}
