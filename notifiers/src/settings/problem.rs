//! What is wrong with a key, and where in it.

use std::fmt;

use argosy_model::yaml;
use serde::Serialize;
use serde_json::Value;

use crate::fields::Fields;
use crate::language::Dialect;

/// Line and column, from 1.
pub(crate) type Position = (usize, usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Problem {
    pub severity: Severity,
    pub config_map: String,
    pub key: String,
    /// Within the key's value.
    pub line: usize,
    pub column: usize,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { key, line, column, message, .. } = self;
        write!(f, "{key}, line {line}, column {column}: {message}")
    }
}

/// One key of a ConfigMap while it is read.
pub(crate) struct Key<'a> {
    pub dialect: Dialect,
    pub name: &'a str,
    pub text: &'a str,
    pub problems: Vec<Problem>,
}

impl<'a> Key<'a> {
    pub fn new(dialect: Dialect, name: &'a str, text: &'a str) -> Self {
        Self { dialect, name, text, problems: Vec::new() }
    }

    pub fn yaml(&mut self) -> Option<Value> {
        let text = self.text;
        yaml::read_value(text)
            .map_err(|error| self.error_in(text, error.position, error.message))
            .ok()
    }

    /// The key's YAML, if it is a mapping.
    pub fn mapping(&mut self) -> Option<Value> {
        let value = self.yaml()?;
        if !value.is_object() && Fields(&value).is_set() {
            self.error("", "this must be a YAML mapping");
            return None;
        }
        Some(value)
    }

    /// Points at the first place where `near` stands.
    pub fn error(&mut self, near: &str, message: impl fmt::Display) {
        self.error_in(near, None, message);
    }

    pub fn warn(&mut self, near: &str, message: impl fmt::Display) {
        self.report(Severity::Warning, near, None, message.to_string());
    }

    /// Points at a position in `fragment`, which is one of the key's YAML strings.
    pub fn error_in(
        &mut self,
        fragment: &str,
        position: Option<Position>,
        message: impl fmt::Display,
    ) {
        self.report(Severity::Error, fragment, position, message.to_string());
    }

    /// Argo CD passes over keys that it does not know, so a working ConfigMap may have some.
    pub fn refuse_unknown(&mut self, fields: Fields, known: &[&str], what: &str) {
        let severity =
            if self.dialect == Dialect::ArgoCd { Severity::Warning } else { Severity::Error };
        for name in fields.unknown_keys(known) {
            let message =
                format!("`{name}` is not {what}{}", suggestion(name, known.iter().copied()));
            self.report(severity, &format!("{name}:"), None, message);
        }
    }

    fn report(
        &mut self,
        severity: Severity,
        fragment: &str,
        position: Option<Position>,
        message: String,
    ) {
        let offset = locate(self.text, fragment, position.unwrap_or((1, 1)));
        let (line, column) = position_at(self.text, offset.unwrap_or(0));
        let (config_map, key) = (self.dialect.config_map().to_owned(), self.name.to_owned());
        self.problems.push(Problem { severity, config_map, key, line, column, message });
    }

    pub fn first_error(&self) -> Option<String> {
        self.problems
            .iter()
            .find(|problem| problem.severity == Severity::Error)
            .map(Problem::to_string)
    }
}

pub(crate) fn position_at(text: &str, offset: usize) -> Position {
    let before = text.get(..offset).unwrap_or(text);
    (
        before.matches('\n').count() + 1,
        before.rsplit('\n').next().unwrap_or_default().chars().count() + 1,
    )
}

/// The offset in `yaml` of a position in one of its strings. YAML indents, folds and escapes, so
/// this looks for the text around the position, and for less of it until it is found.
pub(crate) fn locate(yaml: &str, fragment: &str, (line, column): Position) -> Option<usize> {
    let lines: Vec<_> = fragment.lines().take(line).collect();
    let (last, earlier) = lines.split_last()?;
    let start = earlier.iter().fold(0, |from, line| {
        yaml[from..].find(line.trim()).map_or(from, |at| from + at + line.trim().len())
    });
    let chars: Vec<_> = last.chars().collect();
    let at =
        if lines.len() < line { chars.len() } else { column.saturating_sub(1).min(chars.len()) };

    [(usize::MAX, usize::MAX), (16, 16), (0, 12), (12, 0), (0, 4)].into_iter().find_map(
        |(back, ahead)| {
            let before = String::from_iter(&chars[at.saturating_sub(back)..at]);
            let needle =
                before.chars().chain(chars[at..].iter().copied().take(ahead)).collect::<String>();
            let found = yaml[start..].find(&needle).filter(|_| !needle.is_empty())?;
            Some(start + found + before.len())
        },
    )
}

/// "; did you mean `x`?", if one of the names is close.
pub(crate) fn suggestion<'a>(word: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let closeness = |name: &'a str| {
        (
            similar::TextDiff::from_chars(
                word.to_lowercase().as_str(),
                name.to_lowercase().as_str(),
            )
            .ratio(),
            name,
        )
    };

    let closest = names.into_iter().map(closeness).max_by(|a, b| a.0.total_cmp(&b.0));
    closest
        .filter(|(ratio, _)| *ratio > 0.7)
        .map(|(_, name)| format!("; did you mean `{name}`?"))
        .unwrap_or_default()
}
