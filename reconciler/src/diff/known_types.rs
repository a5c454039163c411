//! `knownTypeFields`: places in a custom resource that hold a Kubernetes type.
//!
//! The API server stores a custom resource as it is sent, but a controller that writes it back
//! spells its quantities and durations the canonical way. `1000m` is then `1`, and no drift.

use argosy_model::duration;
use serde::Deserialize;
use serde_json::Value;

/// The fields of the core types that hold a quantity, or a map of them.
const QUANTITY_FIELDS: [&str; 8] =
    ["limits", "requests", "hard", "capacity", "allocatable", "overhead", "sizeLimit", "divisor"];

#[derive(Debug, Deserialize, Hash)]
pub struct KnownField {
    /// Names joined by dots. A list on the way stands for each of its items.
    field: String,
    r#type: String,
}

#[derive(Clone, Copy)]
enum ValueType {
    Quantities,
    Duration,
    Structure,
}

impl KnownField {
    /// Gives `desired` the live spelling of each value here that means the same.
    pub fn normalize(&self, desired: &mut Value, live: &Value) {
        let value_type = match self.r#type.as_str() {
            "core/Quantity" | "core/v1/ResourceList" => ValueType::Quantities,
            "meta/v1/Duration" => ValueType::Duration,
            _ => ValueType::Structure,
        };
        normalize(desired, live, &self.field.split('.').collect::<Vec<_>>(), value_type);
    }
}

fn normalize(desired: &mut Value, live: &Value, path: &[&str], value_type: ValueType) {
    match (desired, path.split_first()) {
        (Value::Array(items), _) => {
            for (at, item) in items.iter_mut().enumerate() {
                normalize(item, &live[at], path, value_type);
            }
        }
        (desired, Some((name, rest))) => {
            if let Some(field) = desired.get_mut(name) {
                normalize(field, &live[name], rest, value_type);
            }
        }
        (Value::Object(fields), None) => {
            for (name, field) in fields {
                let of_quantities = QUANTITY_FIELDS.contains(&name.as_str());
                let value_type = if of_quantities { ValueType::Quantities } else { value_type };
                normalize(field, &live[name], path, value_type);
            }
        }
        (desired, None) if mean_the_same(desired, live, value_type) => desired.clone_from(live),
        _ => {}
    }
}

fn mean_the_same(a: &Value, b: &Value, value_type: ValueType) -> bool {
    let span = |value: &Value| duration::parse(value.as_str()?).ok();
    match value_type {
        ValueType::Quantities => nanos(a).is_some_and(|amount| Some(amount) == nanos(b)),
        ValueType::Duration => span(a).is_some_and(|length| Some(length) == span(b)),
        ValueType::Structure => false,
    }
}

/// A quantity in billionths, which is as fine as Kubernetes keeps them.
fn nanos(quantity: &Value) -> Option<i128> {
    let text = quantity.as_str().map_or_else(|| quantity.to_string(), str::to_owned);
    let (number, suffix) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let position = |units: &[&str]| i32::try_from(units.iter().position(|u| *u == suffix)?).ok();
    let binary = position(&["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]);
    let tens = match position(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
        Some(step) => 3 * step,
        None if binary.is_some() => 9,
        None => suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.checked_add(9)?,
    };

    let tens = u32::try_from(tens.checked_sub(fraction.len().try_into().ok()?)?).ok()?;
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    digits.checked_mul(10_i128.checked_pow(tens)?)?.checked_mul(1 << (10 * binary.unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn normalized(field: &str, r#type: &str, mut desired: Value, live: &Value) -> Value {
        KnownField { field: field.into(), r#type: r#type.into() }.normalize(&mut desired, live);
        desired
    }

    #[test]
    fn only_equal_values_take_the_live_spelling() {
        for (kind, git, live, same) in [
            ("core/Quantity", json!("1000m"), "1", true),
            ("core/Quantity", json!(0.5), "500m", true),
            ("core/Quantity", json!("1.5Gi"), "1536Mi", true),
            ("core/Quantity", json!("1e3"), "1k", true),
            ("core/Quantity", json!("1G"), "1Gi", false),
            ("core/Quantity", json!("1e999999"), "lots", false),
            ("meta/v1/Duration", json!("90m"), "1h30m0s", true),
            ("meta/v1/Duration", json!("1h"), "2h0m0s", false),
        ] {
            let found = normalized("a", kind, json!({"a": git}), &json!({"a": live}));
            assert_eq!(found["a"] == live, same, "{git} and {live}");
        }
    }

    #[test]
    fn in_a_pod_spec_resources_are_quantities_and_variables_are_text() {
        let steps = |cpu, variable| {
            json!({"steps": [{"pod": {"containers": [
                {"resources": {"limits": {"cpu": cpu}}, "env": [{"value": variable}]}]}}]})
        };
        assert_eq!(
            normalized("steps.pod", "core/v1/PodSpec", steps("1000m", "1000m"), &steps("1", "1")),
            steps("1", "1000m")
        );
    }
}
