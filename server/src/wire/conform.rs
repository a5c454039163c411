//! Brings JSON bodies and URL parameters into the form that handlers rely on: known fields
//! only, spelt as described, each of its type.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chrono::DateTime;
use serde_json::{Map, Value, json};

use super::decode::time_text;
use super::{Field, Kind, Malformed, Message, Shape};

impl Message {
    pub fn conform(&self, value: Value) -> Result<Value, Malformed> {
        let Value::Object(given) = value else { return Err(Malformed::new("expected an object")) };
        let mut known = Map::new();
        for (name, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
            if let Some(field) = self.field(&name) {
                let value = field.conform(value).map_err(|error| error.inside(field))?;
                known.insert(field.name.to_owned(), value);
            }
        }

        Ok(Value::Object(known))
    }

    /// Sets the field at a dotted path of a conforming request. Unknown paths are ignored.
    pub fn set(&self, request: &mut Value, path: &str, text: &str) -> Result<(), Malformed> {
        let (name, rest) = path.split_once('.').unwrap_or((path, ""));
        let Some(field) = self.field(name) else { return Ok(()) };
        field.set(request, rest, text).map_err(|error| error.inside(field))
    }
}

impl Field {
    fn conform(&self, value: Value) -> Result<Value, Malformed> {
        match (self.shape, value) {
            (Shape::One, value) => self.kind.conform(value),
            (Shape::List, Value::Array(items)) => {
                items.into_iter().map(|item| self.kind.conform(item)).collect()
            }
            (Shape::Map, Value::Object(entries)) => {
                entries.into_iter().map(|(key, item)| Ok((key, self.kind.conform(item)?))).collect()
            }
            (Shape::List, _) => Err(Malformed::new("expected a list")),
            (Shape::Map, _) => Err(Malformed::new("expected an object")),
        }
    }

    fn set(&self, request: &mut Value, rest: &str, text: &str) -> Result<(), Malformed> {
        let Some(fields) = request.as_object_mut() else { return Ok(()) };
        match (self.shape, self.kind, rest) {
            (Shape::One, Kind::Message(inner), _) => {
                let slot = fields.entry(self.name).or_insert_with(|| json!({}));
                Message::named(inner).set(slot, rest, text)?;
            }
            (Shape::One, Kind::Time, "seconds") => {
                fields.insert(self.name.to_owned(), time_text(integer(text)?)?);
            }
            (Shape::One, kind, "") => {
                fields.insert(self.name.to_owned(), kind.parse_text(text)?);
            }
            (Shape::List, kind, "") => {
                if let Value::Array(items) = fields.entry(self.name).or_insert_with(|| json!([])) {
                    items.push(kind.parse_text(text)?);
                }
            }
            _ => {}
        }

        Ok(())
    }
}

impl Kind {
    fn conform(self, value: Value) -> Result<Value, Malformed> {
        let fits = match (self, &value) {
            (Self::Message(name), _) => return Message::named(name).conform(value),
            // Protobuf's JSON mapping quotes 64-bit numbers.
            (Self::Int, Value::String(text)) => return integer(text).map(Value::from),
            (Self::Int | Self::IntOrText, Value::Number(number)) => number.is_i64(),
            (Self::Bytes, Value::String(text)) => BASE64_STANDARD.decode(text).is_ok(),
            (Self::Time, Value::String(text)) => DateTime::parse_from_rfc3339(text).is_ok(),
            (Self::Text | Self::IntOrText, Value::String(_))
            | (Self::Bool, Value::Bool(_))
            | (Self::Json, _) => true,
            _ => false,
        };
        if fits { Ok(value) } else { Err(self.mismatch()) }
    }

    fn parse_text(self, text: &str) -> Result<Value, Malformed> {
        match (self, text.to_ascii_lowercase().as_str()) {
            (Self::Bool, "true" | "t" | "1") => Ok(true.into()),
            (Self::Bool, "false" | "f" | "0") => Ok(false.into()),
            _ => self.conform(text.into()),
        }
    }

    fn mismatch(self) -> Malformed {
        Malformed::new(match self {
            Self::Text => "expected text",
            Self::Int => "expected a whole number",
            Self::Bool => "expected true or false",
            Self::Bytes => "expected base64",
            Self::Time => "expected an RFC 3339 time",
            Self::IntOrText => "expected a whole number or text",
            Self::Json | Self::Message(_) => "expected an object",
        })
    }
}

fn integer(text: &str) -> Result<i64, Malformed> {
    text.parse().map_err(|_| Kind::Int.mismatch())
}
