//! The OpenAPI schema of each type that a resource's field may have.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::declare::Rule;

pub trait Field: Default + PartialEq {
    fn schema() -> Value;

    /// Whether there is nothing to write, even where the field is required.
    fn is_absent(&self) -> bool {
        false
    }

    /// Gives back spare capacity after reading: stores hold thousands of objects for a long time.
    fn shrink(&mut self) {}
}

pub struct Property {
    pub name: &'static str,
    pub description: &'static str,
    pub rule: Rule,
    pub schema: fn() -> Value,
}

impl Property {
    fn described_schema(&self) -> Value {
        let mut schema = if self.rule == Rule::Opaque { opaque_object() } else { (self.schema)() };
        if !self.description.is_empty() {
            schema["description"] = self.description.trim().into();
        }
        schema
    }
}

pub fn object(properties: &[Property]) -> Value {
    let schemas: Map<_, _> = properties
        .iter()
        .filter(|field| field.rule != Rule::Local)
        .map(|field| (field.name.to_owned(), field.described_schema()))
        .collect();
    let required = properties.iter().filter(|field| field.rule == Rule::Required);
    let required: Vec<_> = required.map(|field| field.name).collect();
    let mut schema = json!({"type": "object", "properties": schemas});
    if !required.is_empty() {
        schema["required"] = required.into();
    }

    schema
}

fn opaque_object() -> Value {
    json!({
        "type": "object",
        "x-kubernetes-preserve-unknown-fields": true,
        "x-kubernetes-map-type": "atomic",
    })
}

impl Field for String {
    fn schema() -> Value {
        json!({"type": "string"})
    }
}

impl Field for bool {
    fn schema() -> Value {
        json!({"type": "boolean"})
    }
}

impl Field for i64 {
    fn schema() -> Value {
        json!({"type": "integer", "format": "int64"})
    }
}

impl Field for Value {
    fn schema() -> Value {
        json!({"x-kubernetes-preserve-unknown-fields": true})
    }
}

impl<T: Field> Field for Option<T> {
    fn schema() -> Value {
        T::schema()
    }

    fn is_absent(&self) -> bool {
        self.is_none()
    }
}

impl<T: Field> Field for Box<T> {
    fn schema() -> Value {
        T::schema()
    }
}

impl<T: Field> Field for Vec<T> {
    fn schema() -> Value {
        json!({"type": "array", "items": T::schema()})
    }

    fn shrink(&mut self) {
        self.shrink_to_fit();
    }
}

impl<T: Field> Field for BTreeMap<String, T> {
    fn schema() -> Value {
        json!({"type": "object", "additionalProperties": T::schema()})
    }
}
