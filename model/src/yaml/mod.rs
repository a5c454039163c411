//! YAML as Kubernetes reads and writes it.
//!
//! That is YAML 1.1 converted to JSON: `0644` is octal, `on` is true, keys become strings, and of
//! two equal keys the later wins. A library parses the syntax; what the scalars mean is decided here.

mod encoding;
mod reader;
mod scalar;
mod style;
mod writer;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use self::{encoding::decode, writer::write};

/// The largest input.
pub const MAX_BYTES: usize = 128 << 20;
/// How deeply collections may nest. It is below the JSON parser's limit, so what was read can be
/// stored as JSON and read again.
pub const MAX_DEPTH: usize = 100;
/// Roughly how much memory the copies made for anchors and aliases may take in one job.
pub const MAX_ALIAS_BYTES: usize = 64 << 20;

/// Syntax errors give a place and do not quote the input, which may be a Secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", position.map(|(line, column)| format!("line {line}, column {column}: ")).unwrap_or_default())]
pub struct YamlError {
    /// The line and column, counted from 1.
    pub position: Option<(usize, usize)>,
    pub message: String,
}

impl YamlError {
    fn new(message: impl Into<String>) -> Self {
        Self { position: None, message: message.into() }
    }

    fn at(self, line: usize, column: usize) -> Self {
        Self { position: Some((line, column)), ..self }
    }
}

/// Every document that is not empty, from YAML or a run of JSON objects, in UTF-8, -16 or -32.
pub fn read_documents(bytes: &[u8]) -> Result<Vec<Value>, YamlError> {
    AliasBudget::default().read_documents(bytes)
}

/// What anchors and aliases have copied so far. Files that are kept together share one.
#[derive(Default)]
pub struct AliasBudget {
    copied_bytes: usize,
}

impl AliasBudget {
    /// As [`read_documents`].
    pub fn read_documents(&mut self, bytes: &[u8]) -> Result<Vec<Value>, YamlError> {
        check_size(bytes.len())?;
        documents(&encoding::decode(bytes)?, self)
    }
}

/// As [`read_documents`], for what a person has just typed: a repeated key is a mistake.
pub fn read_typed(text: &str) -> Result<Vec<Value>, YamlError> {
    check_size(text.len())?;

    let (text, repeats) = (text.trim_start_matches('\u{feff}'), reader::RepeatedKeys::Refused);
    let mut documents = reader::read(text, &mut AliasBudget::default(), repeats)?;
    documents.retain(|document| !document.is_null());
    Ok(documents)
}

/// The first document that is not empty, or null.
pub fn read_value(text: &str) -> Result<Value, YamlError> {
    check_size(text.len())?;
    Ok(documents(text, &mut AliasBudget::default())?.into_iter().next().unwrap_or_default())
}

/// The first document as a type. No document at all reads as an empty list or map.
pub fn read<T: DeserializeOwned>(text: &str) -> Result<T, YamlError> {
    let parsed = match read_value(text)? {
        Value::Null => crate::parse_value(Value::Null)
            .or_else(|_| crate::parse_value(json!({})))
            .or_else(|error| crate::parse_value(json!([])).map_err(|_| error)),
        value => crate::parse_value(value),
    };
    parsed.map_err(|error| YamlError::new(error.to_string()))
}

fn check_size(bytes: usize) -> Result<(), YamlError> {
    if bytes > MAX_BYTES {
        return Err(YamlError::new(format!("the input is larger than {} MiB", MAX_BYTES >> 20)));
    }
    Ok(())
}

fn documents(text: &str, budget: &mut AliasBudget) -> Result<Vec<Value>, YamlError> {
    let text = text.trim_start_matches('\u{feff}');
    let mut documents = match json_documents(text) {
        Some(documents) => documents,
        None => reader::read(text, budget, reader::RepeatedKeys::LastWins)?,
    };
    documents.retain(|document| !document.is_null());
    Ok(documents)
}

/// JSON is not quite YAML: it has surrogate escapes, and objects may follow one another.
fn json_documents(text: &str) -> Option<Vec<Value>> {
    if !text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    let stream = serde_json::Deserializer::from_str(text).into_iter();
    let mut documents: Vec<Value> = stream.collect::<Result<_, _>>().ok()?;
    documents.iter_mut().all(|document| settle_numbers(document, MAX_DEPTH)).then_some(documents)
}

/// False when the value nests too deeply, which the YAML reader then reports with its place.
fn settle_numbers(value: &mut Value, levels_left: usize) -> bool {
    match value {
        Value::Array(_) | Value::Object(_) if levels_left == 0 => false,
        Value::Array(items) => items.iter_mut().all(|each| settle_numbers(each, levels_left - 1)),
        Value::Object(map) => map.values_mut().all(|each| settle_numbers(each, levels_left - 1)),
        _ => {
            *value = scalar::settle(value.take());
            true
        }
    }
}

#[cfg(test)]
mod tests;
