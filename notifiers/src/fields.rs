//! Reads YAML mappings as leniently as Go's JSON decoder does: keys in any case, absent as empty.

use serde_json::{Map, Value};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Fields<'a>(pub &'a Value);

impl<'a> Fields<'a> {
    pub fn get(self, key: &str) -> Fields<'a> {
        let any_case = || self.entries().find(|(name, _)| name.eq_ignore_ascii_case(key));
        let found = self.0.get(key).or_else(|| any_case().map(|(_, field)| field.0));
        Fields(found.unwrap_or(&Value::Null))
    }

    pub fn is_set(self) -> bool {
        !self.0.is_null() && self.0 != ""
    }

    /// A scalar as it would be typed; nothing for anything else.
    pub fn as_text(self) -> String {
        match self.0 {
            Value::String(text) => text.clone(),
            Value::Number(_) | Value::Bool(_) => self.0.to_string(),
            _ => String::new(),
        }
    }

    pub fn text(self, key: &str) -> String {
        self.get(key).as_text()
    }

    pub fn text_or(self, key: &str, default: &str) -> String {
        Some(self.text(key)).filter(|text| !text.is_empty()).unwrap_or_else(|| default.to_owned())
    }

    pub fn flag(self, key: &str) -> bool {
        self.text(key) == "true"
    }

    /// A list's items. Anything else that is set counts as a list of one.
    pub fn items(self) -> impl Iterator<Item = Fields<'a>> {
        let items = match self.0 {
            Value::Array(items) => items.as_slice(),
            Value::Null => &[],
            single => std::slice::from_ref(single),
        };
        items.iter().map(Fields)
    }

    pub fn texts(self) -> Vec<String> {
        self.items().map(Fields::as_text).collect()
    }

    pub fn entries(self) -> impl Iterator<Item = (&'a str, Fields<'a>)> {
        self.0.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), Fields(value)))
    }

    /// A mapping with every value as a string.
    pub fn text_map(self) -> Map<String, Value> {
        self.entries().map(|(key, field)| (key.to_owned(), field.as_text().into())).collect()
    }

    pub fn unknown_keys(self, known: &[&str]) -> Vec<&'a str> {
        let is_known = |key: &&str| known.iter().any(|name| name.eq_ignore_ascii_case(key));
        self.entries().map(|(key, _)| key).filter(|key| !is_known(key)).collect()
    }
}

/// The object without its empty strings, lists, mappings and nulls, which many APIs refuse.
pub(crate) fn without_blanks(mut object: Value) -> Value {
    if let Value::Object(map) = &mut object {
        map.retain(|_, value| match value {
            Value::Array(items) => !items.is_empty(),
            Value::Object(map) => !map.is_empty(),
            scalar => Fields(scalar).is_set(),
        });
    }

    object
}
