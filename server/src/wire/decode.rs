//! Protobuf to JSON. Go writes even zero values, which JSON then leaves out.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chrono::{DateTime, SecondsFormat};
use prost::encoding::{WireType, decode_key, decode_varint};
use serde_json::{Map, Value, json};

use super::{Field, Kind, Malformed, Message, Shape};
use crate::json::is_zero;

type Decoded<T> = Result<T, Malformed>;

#[derive(Clone, Copy)]
enum Raw<'a> {
    Int(i64),
    Bytes(&'a [u8]),
}

impl Message {
    pub fn decode(&self, bytes: &[u8]) -> Decoded<Value> {
        self.decode_fields(bytes).map(Value::Object)
    }

    fn decode_fields(&self, mut bytes: &[u8]) -> Decoded<Map<String, Value>> {
        let mut object = Map::new();
        while !bytes.is_empty() {
            let (number, raw) = next_field(&mut bytes)?;
            if let Some(field) = self.fields.iter().find(|field| field.number == number) {
                merge(field, raw, &mut object).map_err(|error| error.inside(field))?;
            }
        }

        Ok(object)
    }
}

fn merge(field: &Field, raw: Raw, object: &mut Map<String, Value>) -> Decoded<()> {
    match (field.shape, field.kind) {
        (_, Kind::Message(inner)) if field.is_inline() => {
            merge_inline(field, Message::named(inner), raw, object)?;
        }
        (Shape::One, kind) => {
            let value = value_of(kind, raw)?;
            let boxed = matches!(kind, Kind::Json | Kind::IntOrText) && !value.is_null();
            if field.keeps_zero || boxed || !is_zero(&value) {
                object.insert(field.name.to_owned(), value);
            }
        }
        (Shape::List, kind) => {
            if let Value::Array(items) = object.entry(field.name).or_insert_with(|| json!([])) {
                items.extend(list_items(kind, raw)?);
            }
        }
        (Shape::Map, kind) => {
            let [key, value] = parts(raw)?;
            let key = key.map_or(Ok(""), Raw::text)?;
            let value = value.map_or(Ok(json!("")), |raw| value_of(kind, raw))?;
            object.entry(field.name).or_insert_with(|| json!({}))[key] = value;
        }
    }

    Ok(())
}

fn merge_inline(
    field: &Field,
    inner: &Message,
    raw: Raw,
    object: &mut Map<String, Value>,
) -> Decoded<()> {
    if field.keeps_zero {
        // Such a message exists to tell an empty list or map from none.
        for collection in &inner.fields {
            let empty = if collection.shape == Shape::Map { json!({}) } else { json!([]) };
            object.insert(collection.name.to_owned(), empty);
        }
    }

    object.extend(inner.decode_fields(raw.bytes()?)?);
    Ok(())
}

/// One item, or several if they are packed numbers.
fn list_items(kind: Kind, raw: Raw) -> Decoded<Vec<Value>> {
    let (Kind::Int, Raw::Bytes(mut packed)) = (kind, raw) else {
        return Ok(vec![value_of(kind, raw)?]);
    };

    let mut items = Vec::new();
    while !packed.is_empty() {
        items.push(decode_varint(&mut packed)?.cast_signed().into());
    }
    Ok(items)
}

fn value_of(kind: Kind, raw: Raw) -> Decoded<Value> {
    Ok(match kind {
        Kind::Text => raw.text()?.into(),
        Kind::Int => raw.int()?.into(),
        Kind::Bool => (raw.int()? != 0).into(),
        Kind::Bytes => BASE64_STANDARD.encode(raw.bytes()?).into(),
        Kind::Time => timestamp(raw)?,
        Kind::Json => match parts(raw)? {
            [None | Some(Raw::Bytes([]))] => Value::Null,
            [Some(text)] => serde_json::from_slice(text.bytes()?)
                .map_err(|error| Malformed::new(error.to_string()))?,
        },
        Kind::IntOrText => match parts(raw)? {
            [Some(Raw::Int(1)), _, text] => text.map_or(Ok(""), Raw::text)?.into(),
            [_, int, _] => int.map_or(Ok(0), Raw::int)?.into(),
        },
        Kind::Message(name) => Message::named(name).decode(raw.bytes()?)?,
    })
}

fn timestamp(raw: Raw) -> Decoded<Value> {
    let [Some(seconds)] = parts(raw)? else { return Ok(Value::Null) };
    time_text(seconds.int()?)
}

pub(super) fn time_text(seconds: i64) -> Decoded<Value> {
    let time = DateTime::from_timestamp(seconds, 0);
    let time = time.ok_or_else(|| Malformed::new("the time is out of range"))?;
    Ok(time.to_rfc3339_opts(SecondsFormat::Secs, true).into())
}

/// Fields 1 to N of a small message.
fn parts<const N: usize>(raw: Raw<'_>) -> Decoded<[Option<Raw<'_>>; N]> {
    let (mut bytes, mut found) = (raw.bytes()?, [None; N]);
    while !bytes.is_empty() {
        let (number, raw) = next_field(&mut bytes)?;
        if let Some(slot) = found.get_mut((number as usize).wrapping_sub(1)) {
            *slot = Some(raw);
        }
    }

    Ok(found)
}

fn next_field<'a>(bytes: &mut &'a [u8]) -> Decoded<(u32, Raw<'a>)> {
    let (number, wire_type) = decode_key(bytes)?;
    let length = match wire_type {
        WireType::Varint => return Ok((number, Raw::Int(decode_varint(bytes)?.cast_signed()))),
        WireType::LengthDelimited => usize::try_from(decode_varint(bytes)?).unwrap_or(usize::MAX),
        WireType::SixtyFourBit => 8,
        WireType::ThirtyTwoBit => 4,
        WireType::StartGroup | WireType::EndGroup => {
            return Err(Malformed::new("protobuf groups are not supported"));
        }
    };

    let split = bytes.split_at_checked(length);
    let (content, rest) = split.ok_or_else(|| Malformed::new("the message is cut short"))?;
    *bytes = rest;
    Ok((number, Raw::Bytes(content)))
}

impl<'a> Raw<'a> {
    fn int(self) -> Decoded<i64> {
        match self {
            Self::Int(value) => Ok(value),
            Self::Bytes(_) => Err(Malformed::new("expected a number")),
        }
    }

    fn bytes(self) -> Decoded<&'a [u8]> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            Self::Int(_) => Err(Malformed::new("did not expect a number")),
        }
    }

    fn text(self) -> Decoded<&'a str> {
        std::str::from_utf8(self.bytes()?).map_err(|_| Malformed::new("the text is not UTF-8"))
    }
}
