//! JSON to Rhai's values and back.

use rhai::Dynamic;
use serde_json::{Number, Value};

use crate::ScriptError;

const MAX_DEPTH: usize = 128;

pub fn to_dynamic(value: &Value) -> Dynamic {
    match value {
        Value::Null => Dynamic::UNIT,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => match number.as_i64() {
            Some(integer) => integer.into(),
            None => number.as_f64().unwrap_or_default().into(),
        },
        Value::String(text) => text.into(),
        Value::Array(items) => Dynamic::from_array(items.iter().map(to_dynamic).collect()),
        Value::Object(fields) => Dynamic::from_map(
            fields.iter().map(|(name, field)| (name.into(), to_dynamic(field))).collect(),
        ),
    }
}

pub fn from_dynamic(value: &Dynamic) -> Result<Value, ScriptError> {
    nested(value, 0)
}

fn nested(value: &Dynamic, depth: usize) -> Result<Value, ScriptError> {
    if depth > MAX_DEPTH {
        return Err(ScriptError::new(format!("a value is nested more than {MAX_DEPTH} deep")));
    }
    if let Ok(items) = value.as_array_ref() {
        return items.iter().map(|item| nested(item, depth + 1)).collect();
    }

    if let Ok(fields) = value.as_map_ref() {
        return fields
            .iter()
            .map(|(name, field)| Ok((name.to_string(), nested(field, depth + 1)?)))
            .collect();
    }

    scalar(value)
        .ok_or_else(|| ScriptError::new(format!("this {} has no form in JSON", value.type_name())))
}

fn scalar(value: &Dynamic) -> Option<Value> {
    if value.is_unit() {
        Some(Value::Null)
    } else if value.is_string() || value.is_char() {
        Some(value.flatten_clone().to_string().into())
    } else if let Ok(float) = value.as_float() {
        Number::from_f64(float).map(Value::Number)
    } else {
        value.as_int().map(Value::from).or_else(|_| value.as_bool().map(Value::from)).ok()
    }
}
