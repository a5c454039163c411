//! JSON to protobuf. A value of the wrong type is left out: only our own replies come this way.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chrono::DateTime;
use prost::encoding::{WireType, encode_key, encode_varint};
use serde_json::Value;

use super::{Field, Kind, Message, Shape};

impl Message {
    pub fn encode(&self, value: &Value) -> Vec<u8> {
        let mut out = Vec::new();
        for field in &self.fields {
            match field.kind {
                Kind::Message(inner) if field.is_inline() => {
                    encode_inline(field.number, Self::named(inner), value, &mut out);
                }
                _ => encode_field(field, &value[field.name], &mut out),
            }
        }

        out
    }
}

fn encode_inline(number: u32, inner: &Message, value: &Value, out: &mut Vec<u8>) {
    if inner.json_fields().iter().any(|field| !value[field.name].is_null()) {
        put_bytes(number, &inner.encode(value), out);
    }
}

/// Appends one field. Appending a list's field again continues the list.
pub(crate) fn encode_field(field: &Field, value: &Value, out: &mut Vec<u8>) {
    match (field.shape, value) {
        (Shape::One, _) => put(field.number, field.kind, value, out),
        (Shape::List, Value::Array(items)) => {
            for item in items {
                put(field.number, field.kind, item, out);
            }
        }
        (Shape::Map, Value::Object(entries)) => {
            for (key, value) in entries {
                let mut entry = Vec::new();
                put_bytes(1, key.as_bytes(), &mut entry);
                put(2, field.kind, value, &mut entry);
                put_bytes(field.number, &entry, out);
            }
        }
        _ => {}
    }
}

fn put(number: u32, kind: Kind, value: &Value, out: &mut Vec<u8>) {
    match (kind, value) {
        (_, Value::Null) => {}
        (Kind::Text, Value::String(text)) => put_bytes(number, text.as_bytes(), out),
        (Kind::Int, Value::Number(int)) => put_int(number, int.as_i64().unwrap_or_default(), out),
        (Kind::Bool, Value::Bool(set)) => put_int(number, i64::from(*set), out),
        (Kind::Bytes, Value::String(text)) => {
            put_bytes(number, &BASE64_STANDARD.decode(text).unwrap_or_default(), out);
        }
        (Kind::Time, Value::String(text)) => put_bytes(number, &timestamp(text), out),
        (Kind::Json, _) => put_bytes(number, &raw_json(value), out),
        (Kind::IntOrText, _) => put_bytes(number, &int_or_text(value), out),
        (Kind::Message(name), Value::Object(_)) => {
            put_bytes(number, &Message::named(name).encode(value), out);
        }
        _ => {}
    }
}

fn timestamp(text: &str) -> Vec<u8> {
    let mut out = Vec::new();
    if let Ok(time) = DateTime::parse_from_rfc3339(text) {
        put_int(1, time.timestamp(), &mut out);
        put_int(2, time.timestamp_subsec_nanos().into(), &mut out);
    }
    out
}

fn raw_json(value: &Value) -> Vec<u8> {
    let mut out = Vec::new();
    put_bytes(1, value.to_string().as_bytes(), &mut out);
    out
}

fn int_or_text(value: &Value) -> Vec<u8> {
    let mut out = Vec::new();
    put_int(1, value.is_string().into(), &mut out);
    put(2, Kind::Int, value, &mut out);
    put(3, Kind::Text, value, &mut out);
    out
}

fn put_int(number: u32, value: i64, out: &mut Vec<u8>) {
    encode_key(number, WireType::Varint, out);
    encode_varint(value.cast_unsigned(), out);
}

fn put_bytes(number: u32, bytes: &[u8], out: &mut Vec<u8>) {
    encode_key(number, WireType::LengthDelimited, out);
    encode_varint(bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}
