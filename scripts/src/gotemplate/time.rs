//! Go's `time.Time` and `time.Duration`. The local zone is UTC.

use std::fmt;
use std::sync::Arc;

use chrono::{DateTime, Datelike, FixedOffset, Months, TimeDelta, Timelike, Utc};
use chrono_tz::Tz;

use super::functions::Arguments;
use super::{Value, float, layout};

pub(super) const SECOND: i64 = 1_000_000_000;
const YEAR_ONE: i64 = -62_135_596_800;

#[derive(Clone, Debug, PartialEq)]
pub struct Time {
    pub(super) at: DateTime<FixedOffset>,
    /// The zone's abbreviation, if it has one.
    pub(super) zone: Option<Arc<str>>,
}

impl From<DateTime<Utc>> for Time {
    fn from(at: DateTime<Utc>) -> Self {
        Self { at: at.fixed_offset(), zone: Some("UTC".into()) }
    }
}

impl Time {
    /// Reads `text` by a Go layout such as `2006-01-02 15:04`.
    pub fn parse(layout: &str, text: &str) -> Result<Self, String> {
        layout::parse(layout, text).ok_or_else(|| format!("cannot read {text:?} as {layout:?}"))
    }

    pub fn format(&self, layout: &str) -> String {
        layout::format(self, layout)
    }

    pub fn to_utc(&self) -> DateTime<Utc> {
        self.at.to_utc()
    }

    pub(super) fn zero() -> Self {
        Self::from_unix(YEAR_ONE)
    }

    pub(super) fn from_unix(seconds: i64) -> Self {
        DateTime::from_timestamp(seconds, 0).unwrap_or_default().into()
    }

    /// An unknown zone is UTC, as in Sprig.
    pub(super) fn in_zone(&self, zone: &str) -> Self {
        let at = self.at.with_timezone(&zone.parse().unwrap_or(Tz::UTC));
        Self { at: at.fixed_offset(), zone: Some(at.offset().to_string().into()) }
    }

    pub(super) fn add(&self, nanoseconds: i64) -> Result<Self, String> {
        self.moved_to(self.at.checked_add_signed(TimeDelta::nanoseconds(nanoseconds)))
    }

    pub(super) fn since(&self, earlier: &Self) -> i64 {
        let limit = if self.at > earlier.at { i64::MAX } else { i64::MIN };
        (self.at - earlier.at).num_nanoseconds().unwrap_or(limit)
    }

    fn moved_to(&self, at: Option<DateTime<FixedOffset>>) -> Result<Self, String> {
        Ok(Self { at: at.ok_or("the time is out of range")?, zone: self.zone.clone() })
    }

    /// Days past the end of a month carry into the next one.
    fn add_date(&self, years: i64, months: i64, days: i64) -> Option<DateTime<FixedOffset>> {
        let months = years.checked_mul(12)?.checked_add(months)?;
        let distance = Months::new(months.unsigned_abs().try_into().ok()?);
        let first = self.at.with_day(1)?;
        let first = if months < 0 {
            first.checked_sub_months(distance)
        } else {
            first.checked_add_months(distance)
        };
        first?.checked_add_signed(TimeDelta::try_days(days.checked_add(self.at.day0().into())?)?)
    }

    pub(super) fn method(&self, name: &str, arguments: &Arguments) -> Result<Value, String> {
        let at = &self.at;
        let since_epoch = at.timestamp_nanos_opt().unwrap_or_default();
        Ok(match name {
            "Format" => self.format(arguments.text(0)?).into(),
            "String" => self.to_string().into(),
            "Unix" => Value::Int64(at.timestamp()),
            "UnixMilli" => Value::Int64(at.timestamp_millis()),
            "UnixMicro" => Value::Int64(at.timestamp_micros()),
            "UnixNano" => Value::Int64(since_epoch),
            "Year" => Value::Int(at.year().into()),
            "Month" => self.format("January").into(),
            "Weekday" => self.format("Monday").into(),
            "Day" => Value::Int(at.day().into()),
            "YearDay" => Value::Int(at.ordinal().into()),
            "Hour" => Value::Int(at.hour().into()),
            "Minute" => Value::Int(at.minute().into()),
            "Second" => Value::Int(at.second().into()),
            "Nanosecond" => Value::Int(at.nanosecond().into()),
            "UTC" | "Local" => self.to_utc().into(),
            "IsZero" => (at.timestamp() == YEAR_ONE).into(),
            "Before" => (*at < arguments.time(0)?.at).into(),
            "After" => (*at > arguments.time(0)?.at).into(),
            "Equal" => (*at == arguments.time(0)?.at).into(),
            "Sub" => Value::Duration(self.since(arguments.time(0)?)),
            "Add" => Value::Time(self.add(arguments.duration(0)?)?),
            "Truncate" => Value::Time(self.add(-remainder(since_epoch, arguments.duration(0)?))?),
            "AddDate" => {
                let moved = self.add_date(arguments.int(0)?, arguments.int(1)?, arguments.int(2)?);
                Value::Time(self.moved_to(moved)?)
            }
            _ => return Err(format!("a time has no .{name}")),
        })
    }
}

impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.format("2006-01-02 15:04:05.999999999 -0700 MST"))
    }
}

pub(super) fn duration_method(
    nanoseconds: i64,
    name: &str,
    arguments: &Arguments,
) -> Result<Value, String> {
    let seconds = float::from_integer(nanoseconds) / 1e9;
    Ok(match name {
        "Hours" => (seconds / 3600.0).into(),
        "Minutes" => (seconds / 60.0).into(),
        "Seconds" => seconds.into(),
        "Milliseconds" => Value::Int64(nanoseconds / 1_000_000),
        "Microseconds" => Value::Int64(nanoseconds / 1_000),
        "Nanoseconds" => Value::Int64(nanoseconds),
        "String" => format_duration(nanoseconds).into(),
        "Abs" => Value::Duration(nanoseconds.saturating_abs()),
        "Truncate" => Value::Duration(nanoseconds - remainder(nanoseconds, arguments.duration(0)?)),
        "Round" => Value::Duration(round(nanoseconds, arguments.duration(0)?)),
        _ => return Err(format!("a duration has no .{name}")),
    })
}

fn remainder(nanoseconds: i64, unit: i64) -> i64 {
    if unit > 0 { nanoseconds % unit } else { 0 }
}

pub(super) fn round(nanoseconds: i64, unit: i64) -> i64 {
    let past_half = nanoseconds.saturating_add(nanoseconds.signum() * (unit.max(0) / 2));
    past_half - remainder(past_half, unit)
}

/// A signed duration with units, in nanoseconds.
pub(super) fn parse_duration(text: &str) -> Result<i64, String> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let has_unit = unsigned == "0" || unsigned.ends_with(char::is_alphabetic);
    argosy_model::duration::parse(unsigned)
        .ok()
        .filter(|_| has_unit)
        .and_then(|duration| i64::try_from(duration.as_nanos()).ok())
        .map(|nanoseconds| if text.starts_with('-') { -nanoseconds } else { nanoseconds })
        .ok_or_else(|| format!("{text:?} is not a duration"))
}

pub(super) fn format_duration(nanoseconds: i64) -> String {
    let sign = if nanoseconds < 0 { "-" } else { "" };
    let size = nanoseconds.unsigned_abs();
    let decimal = |amount: u64, places: u32| {
        let (unit, width) = (10_u64.pow(places), places as usize);
        float::without_trailing_zeros(&format!("{}.{:0width$}", amount / unit, amount % unit))
            .to_owned()
    };

    let (minutes, seconds) = (size / 60_000_000_000, decimal(size % 60_000_000_000, 9));
    match size {
        1..1_000 => format!("{sign}{size}ns"),
        1_000..1_000_000 => format!("{sign}{}µs", decimal(size, 3)),
        1_000_000..1_000_000_000 => format!("{sign}{}ms", decimal(size, 6)),
        _ if minutes == 0 => format!("{sign}{seconds}s"),
        _ if minutes < 60 => format!("{sign}{minutes}m{seconds}s"),
        _ => format!("{sign}{}h{}m{seconds}s", minutes / 60, minutes % 60),
    }
}
