//! Reads a `trigger.*` key, and runs its scripts.

use std::sync::Arc;
use std::time::Duration;

use argosy_model::{Schedule, duration};
use argosy_scripts::ScriptError;
use argosy_scripts::rhai::{Script, Variables};
use chrono::{DateTime, Utc};
use parking_lot::Mutex;
use serde_json::Value;

use super::{Key, position_at};
use crate::fields::Fields;
use crate::language::{Dialect, Scope, Uses, sandbox, strict_sandbox};
use crate::message::{Destination, SubjectKind};
use crate::{expr, record};

pub(crate) const SCRIPT_KEYS: [&str; 4] = ["when", "oncePer", "oncePerChange", "after"];
const OTHER_KEYS: [&str; 8] =
    ["send", "description", "for", "digest", "schedule", "timeZone", "subject", "recordAs"];
const MAX_WAIT: Duration = Duration::from_hours(24 * 30);
/// A condition that has to be stopped this many times in a row rests, so that a fleet's worth of
/// endless runs does not hold up the other triggers.
const MAX_STOPS: u32 = 3;
const REST: Duration = Duration::from_mins(1);

#[derive(Clone)]
pub(crate) struct Trigger {
    pub conditions: Vec<Condition>,
    /// Why one of its conditions is left out.
    pub fault: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Condition {
    pub trigger: String,
    /// As in the record: `<trigger>:[<index>].<hash>`.
    pub id: String,
    pub subject: SubjectKind,
    when: Script,
    once_per: Option<Script>,
    /// `oncePerChange`: a value that comes back is news again.
    pub forgets_other_values: bool,
    pub after: Option<Script>,
    /// `for`
    pub lasting: Option<Duration>,
    pub timing: Timing,
    pub send: Vec<String>,
    pub uses: Uses,
    /// Stops in a row, and the time of the last.
    stops: Arc<Mutex<(u32, DateTime<Utc>)>>,
}

#[derive(Clone)]
pub(crate) enum Timing {
    AtOnce,
    Digest { window: Duration, by: Option<Script> },
    Schedule(Schedule),
}

/// What a condition's scripts say of one moment.
#[derive(Debug, Default)]
pub(crate) struct Reading {
    pub holds: bool,
    /// Its `after` is true.
    pub arms: bool,
    pub once_per: String,
    pub by: Value,
    pub error: Option<String>,
    /// A script ran into a limit, so the rest says nothing.
    pub stopped: bool,
}

impl Trigger {
    pub fn read(key: &mut Key, name: &str, library: &[Script]) -> Self {
        let list = key.yaml();
        let items = list.iter().flat_map(|list| Fields(list).items()).enumerate();
        let read = |(index, fields)| {
            Reader { key: &mut *key, library, fields, uses: Uses::default() }.condition(name, index)
        };
        let conditions: Vec<_> = items.map(read).collect();
        let is_broken = list.is_none() || conditions.iter().any(Option::is_none);

        Self {
            conditions: conditions.into_iter().flatten().collect(),
            fault: key.first_error().filter(|_| is_broken),
        }
    }
}

impl Condition {
    pub fn read(&self, scope: &Scope, to: &Destination, now: DateTime<Utc>) -> Reading {
        let (stops, last_stop) = *self.stops.lock();
        if stops >= MAX_STOPS && now < last_stop + REST {
            let error = Some("it rests, because it had to be stopped again and again".to_owned());
            return Reading { stopped: true, error, ..Reading::default() };
        }

        let reading = self.run(&scope.rhai(self.uses, to));
        let mut stops = self.stops.lock();
        *stops = (if reading.stopped { stops.0.saturating_add(1) } else { 0 }, now);
        reading
    }

    fn run(&self, variables: &Variables) -> Reading {
        let mut reading = Reading::default();
        reading.holds = reading.note("when", self.when.test_in(variables)).unwrap_or_default();
        if let Some(after) = &self.after {
            reading.arms = reading.note("after", after.test_in(variables)).unwrap_or_default();
        }

        if let Some(script) =
            self.once_per.as_ref().filter(|_| reading.holds || self.forgets_other_values)
        {
            let value = reading.note("oncePer", script.eval_in(variables));
            let value = value.filter(|value| !(value.is_null() && self.forgets_other_values));
            reading.once_per = value.as_ref().map(record::once_per_text).unwrap_or_default();
        }

        if let (Timing::Digest { by: Some(by), .. }, true) = (&self.timing, reading.holds) {
            reading.by = reading.note("digest.by", by.eval_in(variables)).unwrap_or_default();
        }
        reading
    }
}

impl Reading {
    fn note<T>(&mut self, script: &str, result: Result<T, ScriptError>) -> Option<T> {
        if let Err(error) = &result
            && !error.is_missing_field()
        {
            self.stopped |= error.is_limit();
            self.error.get_or_insert_with(|| format!("{script}: {error}"));
        }
        result.ok()
    }
}

/// The fault has been reported to the key.
struct Reported;

struct Reader<'a, 'k> {
    key: &'a mut Key<'k>,
    library: &'a [Script],
    fields: Fields<'a>,
    uses: Uses,
}

impl Reader<'_, '_> {
    /// Reads every part before giving up, so that all mistakes are told at once.
    fn condition(mut self, trigger: &str, index: usize) -> Option<Condition> {
        let fields = self.fields;
        self.key.refuse_unknown(
            fields,
            &[&SCRIPT_KEYS[..], &OTHER_KEYS].concat(),
            "a key of a trigger",
        );

        let [when, once_per, per_change, after] =
            SCRIPT_KEYS.map(|name| self.script(fields.get(name)));
        let (lasting, timing, subject) =
            (self.duration(fields.get("for")), self.timing(), self.subject());
        let when =
            when.and_then(|when| when.ok_or_else(|| self.refuse("", "a condition needs `when`")));
        self.check_combination().ok()?;

        if !fields.get("send").is_set() {
            self.key.warn("", "the condition has no `send`, so its messages are empty");
        }

        let (once_per, per_change) = (once_per.ok()?, per_change.ok()?);
        Some(Condition {
            trigger: trigger.to_owned(),
            id: format!(
                "{trigger}:[{index}].{}",
                fields.text_or("recordAs", &record::hash(&fields.text("when")))
            ),
            subject: subject.ok()?,
            when: when.ok()?,
            forgets_other_values: per_change.is_some(),
            once_per: once_per.or(per_change),
            after: after.ok()?,
            lasting: lasting.ok()?,
            timing: timing.ok()?,
            send: fields.get("send").texts(),
            uses: self.uses,
            stops: Arc::default(),
        })
    }

    fn refuse(&mut self, near: &str, message: impl std::fmt::Display) -> Reported {
        self.key.error(near, message);
        Reported
    }

    fn check_combination(&mut self) -> Result<(), Reported> {
        let with_schedule =
            ["digest", "for", "after", "oncePer", "oncePerChange"].map(|other| ("schedule", other));
        let mut pairs = with_schedule.into_iter().chain([("oncePer", "oncePerChange")]);
        match pairs
            .find(|(one, other)| self.fields.get(one).is_set() && self.fields.get(other).is_set())
        {
            Some((one, other)) => {
                Err(self.refuse(other, format!("`{one}` and `{other}` do not go together")))
            }
            None => Ok(()),
        }
    }

    fn script(&mut self, field: Fields) -> Result<Option<Script>, Reported> {
        let text = field.as_text();
        if text.is_empty() {
            return if field.is_set() {
                Err(self.refuse("", "a script must be a string: put it in quotes"))
            } else {
                Ok(None)
            };
        }

        let compiled = match self.key.dialect {
            Dialect::Argosy => self
                .compile(&text, self.library)
                .map_err(|error| (error.position(), error.message().to_owned())),
            Dialect::ArgoCd => expr::to_rhai(&text)
                .map_err(|error| (Some(position_at(&text, error.offset)), error.message))
                .and_then(|rhai| {
                    self.compile(&rhai, &[]).map_err(|error| (None, error.message().to_owned()))
                }),
        };

        compiled.map(Some).map_err(|(position, message)| {
            self.key.error_in(&text, position, message);
            Reported
        })
    }

    fn compile(&mut self, rhai: &str, library: &[Script]) -> Result<Script, ScriptError> {
        self.uses.note(rhai);

        let is_translated =
            self.key.dialect == Dialect::ArgoCd || self.fields.get("recordAs").is_set();
        let sandbox = if is_translated { strict_sandbox() } else { sandbox() };
        sandbox.compile_with(library, rhai)
    }

    fn duration(&mut self, field: Fields) -> Result<Option<Duration>, Reported> {
        let text = field.as_text();
        match duration::parse(&text) {
            _ if !field.is_set() => Ok(None),
            Ok(duration) if duration <= MAX_WAIT => Ok(Some(duration)),
            _ => {
                Err(self
                    .refuse(&text, format!("`{text}` is not a duration of up to 720h, such as 5m")))
            }
        }
    }

    fn timing(&mut self) -> Result<Timing, Reported> {
        let (digest, schedule) = (self.fields.get("digest"), self.fields.text("schedule"));
        if self.fields.get("schedule").is_set() {
            let parsed = Schedule::parse(&schedule, &self.fields.text_or("timeZone", "UTC"));
            return parsed.map(Timing::Schedule).map_err(|error| self.refuse(&schedule, error));
        }
        if !digest.is_set() {
            return Ok(Timing::AtOnce);
        }

        self.key.refuse_unknown(digest, &["window", "by"], "a key of a digest");
        let by = self.script(digest.get("by"));
        let window = self
            .duration(digest.get("window"))?
            .ok_or_else(|| self.refuse("digest", "a digest needs a `window`"))?;
        Ok(Timing::Digest { window, by: by? })
    }

    fn subject(&mut self) -> Result<SubjectKind, Reported> {
        match self.fields.text_or("subject", "Application").as_str() {
            "Application" => Ok(SubjectKind::Application),
            "ApplicationSet" => Ok(SubjectKind::ApplicationSet),
            other => Err(self.refuse(other, "`subject` is Application or ApplicationSet")),
        }
    }
}
