//! Five-field cron schedules in a time zone.
//!
//! The `cron` crate finds the times. Its dialect differs from the usual one (Sunday is 1, the two
//! day fields must both match, long steps are refused), so it is handed plain lists of numbers.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use chrono_tz::Tz;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScheduleError {
    #[error("{0:?} is not a cron schedule: expected minute, hour, day, month and weekday")]
    Shape(String),
    #[error("{text:?} is not a valid {field} in a cron schedule")]
    Field { field: &'static str, text: String },
    #[error("{0:?} is not an IANA time zone such as Europe/Berlin")]
    TimeZone(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    /// It is due whenever one of these is.
    alternatives: Vec<cron::Schedule>,
    zone: Tz,
}

impl Schedule {
    /// An empty time zone is UTC. `@hourly`, `@daily`, `@weekly`, `@monthly` and `@yearly` work too.
    pub fn parse(expression: &str, time_zone: &str) -> Result<Self, ScheduleError> {
        let malformed = || ScheduleError::Shape(expression.to_owned());
        let fields: Vec<_> = spelled_out(expression).split_whitespace().collect();
        let [minute, hour, day, month, weekday] = fields[..] else { return Err(malformed()) };

        let (minutes, hours, months) = (MINUTE.list(minute)?, HOUR.list(hour)?, MONTH.list(month)?);
        let (days, weekdays) = (DAY.list(day)?, WEEKDAY.list(weekday)?);
        let day_rules = if is_wildcard(day) || is_wildcard(weekday) {
            vec![(&*days, &*weekdays)]
        } else {
            vec![(&*days, "*"), ("*", &*weekdays)]
        };

        let alternatives = day_rules.into_iter().map(|(days, weekdays)| {
            let translated = format!("0 {minutes} {hours} {days} {months} {weekdays}");
            translated.parse().map_err(|_| malformed())
        });
        Ok(Self { alternatives: alternatives.collect::<Result<_, _>>()?, zone: zone(time_zone)? })
    }

    /// The first due time that is strictly later. `None` for a date that never comes.
    pub fn next_after(&self, moment: DateTime<Utc>) -> Option<DateTime<Utc>> {
        let local = moment.with_timezone(&self.zone);
        let next = |each: &cron::Schedule| each.after(&local).find(|due| *due > moment);
        self.alternatives.iter().filter_map(next).min().map(|due| due.to_utc())
    }
}

fn zone(name: &str) -> Result<Tz, ScheduleError> {
    match name.trim() {
        "" => Ok(Tz::UTC),
        name => name.parse().map_err(|_| ScheduleError::TimeZone(name.to_owned())),
    }
}

fn spelled_out(expression: &str) -> &str {
    match expression.trim() {
        "@hourly" => "0 * * * *",
        "@daily" | "@midnight" => "0 0 * * *",
        "@weekly" => "0 0 * * 0",
        "@monthly" => "0 0 1 * *",
        "@yearly" | "@annually" => "0 0 1 1 *",
        other => other,
    }
}

fn is_wildcard(field: &str) -> bool {
    field.split(',').any(|term| matches!(term, "*" | "?" | "*/1"))
}

struct Field {
    name: &'static str,
    first: u32,
    last: u32,
    /// Names of the values from `first` on.
    words: &'static [&'static str],
}

const MINUTE: Field = Field { name: "minute", first: 0, last: 59, words: &[] };
const HOUR: Field = Field { name: "hour", first: 0, last: 23, words: &[] };
const DAY: Field = Field { name: "day", first: 1, last: 31, words: &[] };
const MONTH: Field = Field {
    name: "month",
    first: 1,
    last: 12,
    words: &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"],
};
const WEEKDAY: Field = Field {
    name: "weekday",
    first: 0,
    last: 6,
    words: &["sun", "mon", "tue", "wed", "thu", "fri", "sat"],
};

impl Field {
    fn is_weekday(&self) -> bool {
        self.name == WEEKDAY.name
    }

    fn list(&self, text: &str) -> Result<String, ScheduleError> {
        let mut values = BTreeSet::new();
        for term in text.split(',') {
            let invalid = || ScheduleError::Field { field: self.name, text: term.to_owned() };
            let renumbered = |value| if self.is_weekday() { value % 7 + 1 } else { value };
            values.extend(self.values(term).ok_or_else(invalid)?.map(renumbered));
        }
        Ok(values.iter().map(u32::to_string).collect::<Vec<_>>().join(","))
    }

    fn values(&self, term: &str) -> Option<impl Iterator<Item = u32>> {
        let (range, step) = match term.split_once('/') {
            Some((range, step)) => (range, Some(step.parse().ok().filter(|step| *step > 0)?)),
            None => (term, None),
        };
        let (from, to) = match range.split_once('-') {
            Some((from, to)) => (self.value(from)?, self.value(to)?),
            None if matches!(range, "*" | "?") => (self.first, self.last),
            None if step.is_some() => (self.value(range)?, self.last),
            None => (self.value(range)?, self.value(range)?),
        };
        (from <= to).then(|| (from..=to).step_by(step.unwrap_or(1)))
    }

    fn value(&self, text: &str) -> Option<u32> {
        let mut named = self.words.iter().zip(self.first..);
        let named = named.find(|(word, _)| word.eq_ignore_ascii_case(text));
        let value = named.map(|(_, value)| value).or_else(|| text.parse().ok())?;
        let is_sunday = self.is_weekday() && value == 7;
        (is_sunday || (self.first..=self.last).contains(&value)).then_some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next(expression: &str, zone: &str, after: &str) -> Option<String> {
        let due = Schedule::parse(expression, zone).unwrap().next_after(after.parse().unwrap());
        due.map(|due| due.format("%m-%d %H:%M").to_string())
    }

    #[test]
    fn fields_mean_what_they_do_in_cron() {
        let monday_noon = "2030-01-07T12:00:00.5Z";
        for (expression, due) in [
            ("* * * * *", "01-07 12:01"),
            ("0 12 * * *", "01-08 12:00"),
            ("5/20 */24 * * *", "01-08 00:05"),
            ("0 9 * * 0", "01-13 09:00"),
            ("0 9 * * 7", "01-13 09:00"),
            ("0 9 * * 3-5", "01-09 09:00"),
            ("0 9 ? feb SAT,sun", "02-02 09:00"),
            ("0 9 20 * fri", "01-11 09:00"),
            ("0 9 8 * fri", "01-08 09:00"),
            ("@monthly", "02-01 00:00"),
        ] {
            assert_eq!(next(expression, "", monday_noon).unwrap(), due, "{expression}");
        }

        assert_eq!(next("0 0 30 2 *", "", monday_noon), None);
    }

    #[test]
    fn local_time_follows_daylight_saving() {
        let berlin = |expression, after| next(expression, "Europe/Berlin", after).unwrap();
        assert_eq!(berlin("0 9 * * *", "2030-03-30T00:00:00Z"), "03-30 08:00");
        assert_eq!(berlin("0 9 * * *", "2030-03-31T00:00:00Z"), "03-31 07:00");
        // The hour that comes twice.
        assert_eq!(berlin("* * * * *", "2030-10-27T00:30:00Z"), "10-27 00:31");
        assert_eq!(berlin("* * * * *", "2030-10-27T01:30:00Z"), "10-27 01:31");
    }

    #[test]
    fn malformed_schedules_are_refused() {
        for expression in
            ["", "* * * *", "* * * * * *", "60 * * * *", "*/0 * * * *", "* 5-3 * * *", "* * * * 8"]
        {
            assert!(Schedule::parse(expression, "").is_err(), "{expression}");
        }
    }
}
