//! ConfigMaps and Secrets, reduced to their metadata and text.

use std::{collections::BTreeMap, fmt};

use crate::names::annotation;
use crate::names::label::SECRET_TYPE;
use base64::{Engine, prelude::BASE64_STANDARD};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::Value;

use crate::ObjectMeta;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConfigMap {
    pub metadata: ObjectMeta,
    pub data: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default)]
pub struct Secret {
    pub metadata: ObjectMeta,
    pub data: BTreeMap<String, SecretString>,
}

impl ConfigMap {
    pub fn from_value(object: &Value) -> Self {
        Self { metadata: metadata(object), data: entries(&object["data"]).collect() }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.data.get(key).map(String::as_str)
    }
}

impl Secret {
    /// Reads `data`, then `stringData` over it. An entry that is not base64, which only a file
    /// can hold, is left out.
    pub fn from_value(object: &Value) -> Self {
        let decoded = entries(&object["data"]).filter_map(|(key, encoded)| {
            let bytes = BASE64_STANDARD.decode(encoded.replace(['\r', '\n'], "")).ok()?;
            Some((key, String::from_utf8_lossy(&bytes).into_owned()))
        });
        let data = decoded.chain(entries(&object["stringData"]));
        let data = data.map(|(key, value)| (key, value.into())).collect();
        Self { metadata: metadata(object), data }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.data.get(key).map(ExposeSecret::expose_secret)
    }

    pub fn secret_type(&self) -> Option<&str> {
        self.metadata.label(SECRET_TYPE)
    }

    /// A name or address, without the line break that `echo | base64` leaves at its end.
    pub(super) fn word(&self, key: &str) -> String {
        self.get(key).unwrap_or_default().trim().to_owned()
    }

    pub(super) fn flag(&self, key: &str) -> Result<bool, String> {
        match self.word(key).as_str() {
            "" => Ok(false),
            word => parse_flag(word).ok_or_else(|| format!("{key} must be true or false")),
        }
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.metadata == other.metadata
            && self.data.len() == other.data.len()
            && self.data.keys().all(|key| self.get(key) == other.get(key))
    }
}

pub(super) fn parse_flag(word: &str) -> Option<bool> {
    match word.trim().to_ascii_lowercase().as_str() {
        "true" | "t" | "1" => Some(true),
        "false" | "f" | "0" => Some(false),
        _ => None,
    }
}

fn metadata(object: &Value) -> ObjectMeta {
    let mut fields = object["metadata"].as_object().cloned().unwrap_or_default();
    let labels = entries(&fields.remove("labels").unwrap_or_default()).collect();
    let annotations = fields.remove("annotations").unwrap_or_default();
    // That annotation repeats the whole object, a Secret's values included.
    let annotations =
        entries(&annotations).filter(|(key, _)| key != annotation::LAST_APPLIED).collect();
    ObjectMeta { labels, annotations, ..crate::parse_value(fields.into()).unwrap_or_default() }
}

/// In a file, a value that lacks its quotes arrives as a number or boolean.
fn entries(map: &Value) -> impl Iterator<Item = (String, String)> {
    map.as_object().into_iter().flatten().map(|(key, value)| match value {
        Value::String(text) => (key.clone(), text.clone()),
        Value::Null => (key.clone(), String::new()),
        other => (key.clone(), other.to_string()),
    })
}

/// A credential that can be compared but not printed. It is empty when not set.
#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(transparent)]
pub struct Sensitive(String);

impl Sensitive {
    pub fn expose_secret(&self) -> &str {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T: Into<String>> From<T> for Sensitive {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl fmt::Debug for Sensitive {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if self.is_empty() { "[empty]" } else { "[hidden]" })
    }
}
