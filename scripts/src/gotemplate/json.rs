//! Template values to and from JSON.

use std::fmt::Write;

use serde_json::Value as Json;

use super::{Value, float};

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        convert(json, Self::Int64)
    }
}

impl Value {
    /// As Go decodes JSON into `any`: every number is a `float64`.
    pub fn decoded(json: &Json) -> Self {
        convert(json, |integer| Self::Float(float::from_integer(integer)))
    }

    /// Functions, and numbers that JSON lacks, become null.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Missing | Self::Nil | Self::Function(_) => Json::Null,
            Self::Bool(flag) => (*flag).into(),
            Self::Int(number) | Self::Int64(number) | Self::Duration(number) => (*number).into(),
            Self::Float(number) => {
                float::exact_integer(*number).map_or((*number).into(), Json::from)
            }
            Self::Text(_) | Self::Version(_) => self.to_string().into(),
            Self::Time(time) => time.format(super::layout::RFC3339_NANO).into(),
            Self::List(list) if list.is_nil() => Json::Null,
            Self::List(list) => list.items().iter().map(Self::to_json).collect(),
            Self::Map(map) => {
                map.entries().iter().map(|(key, item)| (&**key, item.to_json())).collect()
            }
        }
    }
}

fn convert(json: &Json, integer: fn(i64) -> Value) -> Value {
    match json {
        Json::Null => Value::Nil,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), integer)
        }
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => Value::list(items.iter().map(|item| convert(item, integer))),
        Json::Object(fields) => {
            Value::map(fields.iter().map(|(key, item)| (key.as_str(), convert(item, integer))))
        }
    }
}

/// The forms in which Go's `encoding/json` writes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Compact,
    Indented,
    /// Compact, and `<`, `>` and `&` stay as they are.
    Raw,
}

pub(super) fn write(value: &Value, style: Style) -> String {
    let mut writer = Writer { style, out: String::new() };
    writer.value(&value.to_json(), 0);
    writer.out
}

struct Writer {
    style: Style,
    out: String,
}

impl Writer {
    fn value(&mut self, json: &Json, depth: usize) {
        match json {
            Json::String(text) => self.string(text),
            Json::Number(number) if number.is_f64() => {
                self.out.push_str(&float::json(number.as_f64().unwrap_or_default()));
            }
            Json::Array(items) if !items.is_empty() => {
                self.members(['[', ']'], items.iter().map(|item| (None, item)), depth);
            }
            Json::Object(fields) if !fields.is_empty() => {
                self.members(['{', '}'], fields.iter().map(|(key, item)| (Some(key), item)), depth);
            }
            plain => self.out.push_str(&plain.to_string()),
        }
    }

    fn members<'a>(
        &mut self,
        [open, close]: [char; 2],
        members: impl Iterator<Item = (Option<&'a String>, &'a Json)>,
        depth: usize,
    ) {
        for (index, (key, item)) in members.enumerate() {
            self.out.push(if index == 0 { open } else { ',' });
            self.line(depth + 1);
            if let Some(key) = key {
                self.string(key);
                self.out.push_str(if self.style == Style::Indented { ": " } else { ":" });
            }
            self.value(item, depth + 1);
        }

        self.line(depth);
        self.out.push(close);
    }

    fn line(&mut self, depth: usize) {
        if self.style == Style::Indented {
            let _ = write!(self.out, "\n{}", "  ".repeat(depth));
        }
    }

    fn string(&mut self, text: &str) {
        for character in Json::from(text).to_string().chars() {
            let is_markup = matches!(character, '<' | '>' | '&') && self.style != Style::Raw;
            if is_markup || matches!(character, '\u{2028}' | '\u{2029}') {
                let _ = write!(self.out, "\\u{:04x}", u32::from(character));
            } else {
                self.out.push(character);
            }
        }
    }
}
