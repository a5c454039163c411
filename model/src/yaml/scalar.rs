//! What a scalar means.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Number, Value};

/// The value of a scalar without quotes or tag, or `None` if it is just a string.
pub(super) fn resolve_plain(text: &str) -> Result<Option<Value>, &'static str> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::Null),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Some(true.into())
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Some(false.into())
        }
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" | "-.inf" | "-.Inf" | "-.INF"
        | ".nan" | ".NaN" | ".NAN" => return Err("JSON has no infinity or NaN; quote the value"),
        _ if text.starts_with('.') => float(text).map(Value::Number),
        _ if text.starts_with(|c: char| c.is_ascii_digit() || c == '+' || c == '-') => {
            let digits = text.replace('_', "");
            integer(&digits).or_else(|| float(&digits)).map(Value::Number)
        }
        _ => None,
    })
}

/// The value of a scalar with a tag. `core_tag` is `int` for `!!int`, and `None` for a custom tag.
pub(super) fn resolve_tagged(text: &str, core_tag: Option<&str>) -> Result<Value, &'static str> {
    let fits: fn(&Value) -> bool = match core_tag {
        Some("binary") => return binary(text).ok_or("the !!binary value is not base64"),
        Some("null") => Value::is_null,
        Some("bool") => Value::is_boolean,
        Some("int") => |value| value.is_i64() || value.is_u64(),
        Some("float") => Value::is_number,
        _ => return Ok(text.into()),
    };
    resolve_plain(text)?.filter(fits).ok_or("the value does not fit its tag")
}

fn binary(text: &str) -> Option<Value> {
    let bytes = BASE64_STANDARD.decode(text.split_whitespace().collect::<String>()).ok()?;
    Some(String::from_utf8_lossy(&bytes).into())
}

fn integer(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };

    let size = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    Number::from_i128(if text.starts_with('-') { -i128::from(size) } else { size.into() })
}

fn float(text: &str) -> Option<Number> {
    // Rust also reads "inf" and "nan", and gives infinity on overflow. None of them is a Number.
    Number::from_f64(text.parse().ok()?)
}

/// Kubernetes holds a number as an `int64` if it is whole and fits, and as a `float64` otherwise.
pub(super) fn settle(value: Value) -> Value {
    match value.as_f64().filter(|_| !value.is_i64()) {
        Some(float) if float.fract() == 0.0 && float.abs() < 1e19 => {
            float.to_string().parse::<i64>().map_or_else(|_| float.into(), Value::from)
        }
        Some(float) => float.into(),
        None => value,
    }
}

/// The string that a key becomes in JSON.
pub(super) fn key(value: Value) -> Result<String, &'static str> {
    match value {
        Value::String(text) => Ok(text),
        Value::Bool(flag) => Ok(flag.to_string()),
        Value::Number(number) => Ok(match number.as_f64().filter(|_| number.is_f64()) {
            #[expect(clippy::cast_possible_truncation, reason = "Kubernetes rounds such keys")]
            Some(float) => go_float(float as f32),
            None => number.to_string(),
        }),
        Value::Null => Err("a key cannot be null"),
        Value::Array(_) | Value::Object(_) => {
            Err("a key cannot be a list or a map (is this a template that was not rendered?)")
        }
    }
}

/// The shortest form of a float, as Go's `%g` gives it.
pub(super) fn go_float(float: impl std::fmt::Display + std::fmt::LowerExp) -> String {
    let scientific = format!("{float:e}");
    match scientific.split_once('e').map(|(digits, power)| (digits, power.parse::<i32>())) {
        Some((digits, Ok(power))) if !(-4..6).contains(&power) => format!("{digits}e{power:+03}"),
        _ => float.to_string(),
    }
}
