//! Rendered objects, stored compactly.

use std::io::{Read, Write};

use flate2::Compression;
use serde_json::{Map, Value};

use crate::SourceError;
use crate::cache::Key;
use crate::error::Result;

/// Below this, compressing costs more than it saves.
const COMPRESS_FROM: usize = 16 * 1024;
const PLAIN: u8 = b'[';

/// The complete output of one source.
#[derive(Debug, PartialEq, Eq)]
pub struct Manifests {
    /// A JSON array, gzipped if it is large.
    stored: Box<[u8]>,
    digest: Key,
    /// Of the JSON.
    pub(crate) length: usize,
    pub(crate) warnings: Vec<String>,
}

impl Manifests {
    pub fn new(objects: &[Value]) -> Self {
        let json = serde_json::to_vec(objects).unwrap_or_else(|_| b"[]".into());
        let (digest, length) = (Key::of(&json), json.len());
        let stored = Some(&json).filter(|json| json.len() >= COMPRESS_FROM).and_then(|json| {
            let mut packer = flate2::write::GzEncoder::new(Vec::new(), Compression::fast());
            packer.write_all(json).and_then(|()| packer.finish()).ok()
        });
        Self { stored: stored.unwrap_or(json).into(), digest, length, warnings: Vec::new() }
    }

    pub(crate) fn placeholder(digest: Key) -> Self {
        Self { digest, ..Self::new(&[]) }
    }

    /// Equal for equal objects, whatever they were rendered from.
    pub fn digest(&self) -> [u8; 32] {
        self.digest.0
    }

    /// # Panics
    /// Never: only what parses is stored. An empty answer in its place would prune everything.
    #[expect(clippy::expect_used, reason = "the bytes were written or checked by this type")]
    pub fn objects(&self) -> Vec<Value> {
        let json = unpack(&self.stored).expect("stored manifests unpack");
        serde_json::from_slice(&json).expect("stored manifests parse")
    }

    pub(crate) fn bytes(&self) -> usize {
        self.stored.len() + self.warnings.iter().map(String::len).sum::<usize>()
    }

    pub(crate) fn save(&self, file: &mut impl Write) -> std::io::Result<()> {
        let header = serde_json::to_vec(&(self.digest.to_string(), &self.warnings))?;
        file.write_all(&[&header, &b"\n"[..], &self.stored].concat())
    }

    /// `None` for a file that was cut short or damaged.
    pub(crate) fn load(file: &mut impl Read) -> Option<Self> {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let (header, stored) = bytes.split_at(bytes.iter().position(|byte| *byte == b'\n')? + 1);
        let (expected, warnings): (String, _) = serde_json::from_slice(header).ok()?;
        let json = unpack(stored)?;
        let (digest, length) = (Key::of(&json), json.len());

        (digest.to_string() == expected).then(|| Self {
            stored: stored.into(),
            digest,
            length,
            warnings,
        })
    }
}

fn unpack(stored: &[u8]) -> Option<std::borrow::Cow<'_, [u8]>> {
    if stored.first() == Some(&PLAIN) {
        return Some(stored.into());
    }
    let mut json = Vec::new();
    flate2::read::GzDecoder::new(stored).read_to_end(&mut json).ok()?;
    Some(json.into())
}

/// Gathers the objects of a render, checking each.
#[derive(Default)]
pub(crate) struct Collector {
    objects: Vec<Value>,
    warnings: Vec<String>,
}

/// JSON parsers stop at 128 levels, and the objects get wrapped on their way.
const DEEPEST: usize = 120;

impl Collector {
    /// Adds the documents of one file or program, all or none.
    pub fn add(&mut self, origin: &str, documents: Vec<Value>) -> Result<()> {
        let mut objects = Vec::new();
        // Jsonnet's `if` without an `else` leaves a null in its list.
        for (index, document) in documents.into_iter().enumerate().filter(|(_, it)| !it.is_null()) {
            let refused = |why| SourceError::file(origin, format!("document {} {why}", index + 1));
            if is_deeper(&document, DEEPEST) {
                return Err(refused(format!("is nested more than {DEEPEST} levels deep")));
            }
            flatten(document, &mut objects).map_err(refused)?;
        }

        let gaps =
            objects.iter().filter_map(|object| Some((object["kind"].as_str()?, gap(object)?)));
        let warnings = gaps.map(|(kind, field)| format!("{origin}: a {kind} has no {field}"));
        self.warnings.extend(warnings.take(10_usize.saturating_sub(self.warnings.len())));
        self.objects.append(&mut objects);
        Ok(())
    }

    pub fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    pub fn finish(self) -> Manifests {
        Manifests { warnings: self.warnings, ..Manifests::new(&self.objects) }
    }
}

fn is_deeper(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(_) | Value::Object(_) if levels == 0 => true,
        Value::Array(items) => items.iter().any(|item| is_deeper(item, levels - 1)),
        Value::Object(fields) => fields.values().any(|field| is_deeper(field, levels - 1)),
        _ => false,
    }
}

fn gap(object: &Value) -> Option<&'static str> {
    let has = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
    let named = has(&object["metadata"]["name"]) || has(&object["metadata"]["generateName"]);
    match (has(&object["apiVersion"]), named) {
        (false, _) => Some("apiVersion"),
        (_, false) => Some("metadata.name"),
        _ => None,
    }
}

fn flatten(document: Value, objects: &mut Vec<Value>) -> Result<(), String> {
    let Value::Object(mut object) = document else {
        return Err("is not a Kubernetes object: it has no fields".into());
    };
    if object.get("kind").and_then(Value::as_str).is_none_or(str::is_empty) {
        return Err("is not a Kubernetes object: it has no kind".into());
    }

    let has_body = object.contains_key("spec") || object.contains_key("status");
    match object.get_mut("items") {
        Some(Value::Array(items)) => items.drain(..).try_for_each(|item| flatten(item, objects)),
        Some(Value::Null) if !has_body => Ok(()),
        _ => check_annotations(&mut object).map(|()| objects.push(object.into())),
    }
}

/// Annotations steer the sync, so one that would be misread stops the render.
fn check_annotations(object: &mut Map<String, Value>) -> Result<(), String> {
    let annotations = match object.get_mut("metadata") {
        Some(Value::Object(metadata)) => metadata.get_mut("annotations"),
        None | Some(Value::Null) => None,
        Some(_) => return Err("has metadata that is not a map".into()),
    };
    let annotations = match annotations {
        Some(Value::Object(annotations)) => annotations,
        None | Some(Value::Null) => return Ok(()),
        Some(_) => return Err("has annotations that are not a map".into()),
    };

    for (name, value) in annotations {
        match value {
            Value::String(_) => {}
            Value::Null => *value = "".into(),
            _ => return Err(format!("has an annotation, {name}, that is not a string: quote it")),
        }
    }

    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn saved_manifests_load_only_if_they_are_whole() {
        for size in [10, 2 * COMPRESS_FROM] {
            let objects = [json!({"kind": "ConfigMap", "data": {"a": "x".repeat(size)}})];
            let mut file = Vec::new();
            Manifests::new(&objects).save(&mut file).unwrap();
            assert!(file.len() < 1000);
            assert_eq!(Manifests::load(&mut &*file).unwrap().objects(), objects);
            assert!((0..file.len()).all(|end| Manifests::load(&mut &file[..end]).is_none()));
        }
    }

    #[test]
    fn a_null_among_the_documents_is_passed_over() {
        let (mut collector, object) = (Collector::default(), json!({"kind": "Secret"}));
        collector.add("a.jsonnet", vec![Value::Null, object.clone()]).unwrap();
        assert_eq!(collector.finish().objects(), [object]);
    }
}
