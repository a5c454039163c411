//! The one place where the values of deployed Secrets are hidden.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

const MASK: &str = "++++++++";
const LAST_APPLIED: &str =
    "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration";
/// All else is hidden, since a misspelt field holds values too.
const PUBLIC_FIELDS: [&str; 5] = ["apiVersion", "kind", "metadata", "type", "immutable"];
/// Shorter values occur in ordinary words, so they are removed only where they stand alone.
const DISTINCTIVE_LENGTH: usize = 6;

pub fn is_secret(object: &Value) -> bool {
    let api_version = object["apiVersion"].as_str().unwrap_or_default();
    object["kind"] == "Secret" && crate::split_api_version(api_version).0.is_empty()
}

/// Hides a Secret's values. Other objects are left alone.
pub fn secret(object: &mut Value) {
    secret_versions(&mut [Some(object)]);
}

/// Hides the values in versions of one Secret so that a diff still shows which keys changed:
/// under each key, equal values get equal masks and different ones differ.
pub fn secret_versions(versions: &mut [Option<&mut Value>]) {
    let mut masks = Masks::default();
    for version in versions.iter_mut().flatten().filter(|version| is_secret(version)) {
        masks.hide_values(version);
        if let Some(annotation) = version.pointer_mut(LAST_APPLIED) {
            *annotation = masks.hide_in_last_applied(annotation);
        }
    }
}

/// Hides the named annotations of versions of one Secret, as [`secret_versions`] hides values.
pub fn secret_annotations(versions: &mut [Option<&mut Value>], names: &[&str]) {
    let mut masks = Masks::default();
    for version in versions.iter_mut().flatten().filter(|version| is_secret(version)) {
        let Some(Value::Object(annotations)) = version.pointer_mut("/metadata/annotations") else {
            continue;
        };
        for (name, value) in
            annotations.iter_mut().filter(|(name, _)| names.contains(&name.as_str()))
        {
            *value = masks.mask_for(name, plain_bytes("stringData", value));
        }
    }
}

/// Removes the values of those objects that are Secrets from a message, such as an API server's.
pub fn text(message: &str, objects: &[&Value]) -> String {
    let mut spellings = Vec::new();
    for object in objects.iter().filter(|object| is_secret(object)) {
        let last_applied = object.pointer(LAST_APPLIED).and_then(parse_annotation);
        for version in [Some(*object), last_applied.as_ref()].into_iter().flatten() {
            let fields = version.as_object().into_iter().flatten();
            for (field, values) in
                fields.filter(|(field, _)| !PUBLIC_FIELDS.contains(&field.as_str()))
            {
                spellings.extend(leaves(values).into_iter().flat_map(|v| encodings(field, v)));
            }
        }
    }

    spellings.retain(|spelling| !spelling.trim().is_empty());
    spellings.sort_by_key(|spelling| std::cmp::Reverse(spelling.len()));
    spellings.iter().fold(message.to_owned(), |message, spelling| remove(&message, spelling))
}

/// The values seen so far under each key. A value's place in that list sets its mask's length.
#[derive(Default)]
struct Masks(BTreeMap<String, Vec<Vec<u8>>>);

impl Masks {
    fn mask_for(&mut self, key: &str, plain: Vec<u8>) -> Value {
        let seen = self.0.entry(key.to_owned()).or_default();
        let place = seen.iter().position(|known| *known == plain).unwrap_or(seen.len());
        if place == seen.len() {
            seen.push(plain);
        }
        "+".repeat(MASK.len() + 4 * place).into()
    }

    fn hide_values(&mut self, secret: &mut Value) {
        let fields = secret.as_object_mut().into_iter().flatten();
        for (field, content) in fields.filter(|(field, _)| !PUBLIC_FIELDS.contains(&field.as_str()))
        {
            match content {
                Value::Null => {}
                Value::Object(values) => {
                    for (key, value) in values {
                        *value = self.mask_for(key, plain_bytes(field, value));
                    }
                }
                malformed => *malformed = MASK.into(),
            }
        }
    }

    fn hide_in_last_applied(&mut self, annotation: &Value) -> Value {
        let Some(mut applied) = parse_annotation(annotation) else { return MASK.into() };
        self.hide_values(&mut applied);
        // Annotations can be sensitive too, and the object itself shows the current ones.
        if let Some(Value::Object(metadata)) = applied.get_mut("metadata") {
            metadata.remove("annotations");
        }
        applied.to_string().into()
    }
}

fn parse_annotation(annotation: &Value) -> Option<Value> {
    serde_json::from_str(annotation.as_str()?).ok().filter(Value::is_object)
}

fn as_written(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn plain_bytes(field: &str, value: &Value) -> Vec<u8> {
    let written = as_written(value);
    let decoded =
        (field == "data").then(|| BASE64_STANDARD.decode(written.replace(['\r', '\n'], "")));
    decoded.and_then(Result::ok).unwrap_or_else(|| written.into_bytes())
}

/// A malformed Secret, which is the kind that errors quote, may nest its values.
fn leaves(value: &Value) -> Vec<&Value> {
    match value {
        Value::Null => Vec::new(),
        Value::Object(values) => values.values().flat_map(leaves).collect(),
        Value::Array(values) => values.iter().flat_map(leaves).collect(),
        _ => vec![value],
    }
}

/// The ways in which a message may quote a value.
fn encodings(field: &str, value: &Value) -> Vec<String> {
    let bytes = plain_bytes(field, value);
    let plain = String::from_utf8_lossy(&bytes);
    let escape = |text: &str| {
        let quoted = Value::from(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let escaped = escape(&plain);
    let as_go_json =
        escaped.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
    let as_go_bytes = bytes.iter().map(|byte| format!("{byte:#x}")).collect::<Vec<_>>().join(", ");
    let lines = plain.lines().map(str::trim).filter(|line| line.len() >= DISTINCTIVE_LENGTH);
    let whole = [as_written(value), BASE64_STANDARD.encode(&bytes), plain.trim().to_owned()];
    let quoted = [escape(&escaped), escape(&as_go_json), escaped, as_go_json, as_go_bytes];
    whole.into_iter().chain(quoted).chain(lines.map(str::to_owned)).collect()
}

fn remove(message: &str, value: &str) -> String {
    let mut kept = String::with_capacity(message.len());
    let mut copied = 0;
    for (start, _) in message.match_indices(value) {
        let end = start + value.len();
        let inside_a_word = message[..start].ends_with(char::is_alphanumeric)
            || message[end..].starts_with(char::is_alphanumeric);
        if value.len() >= DISTINCTIVE_LENGTH || !inside_a_word {
            kept.extend([&message[copied..start], MASK]);
            copied = end;
        }
    }

    kept + &message[copied..]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn with(field: &str, values: &Value) -> Value {
        json!({"apiVersion": "v1", "kind": "Secret", field: values})
    }

    #[test]
    fn masks_show_which_keys_changed() {
        let mut desired = with("stringData", &json!({"same": "hunter2", "changed": "new"}));
        let mut live = with("data", &json!({"same": "aHVudGVyMg==", "changed": "b2xk"}));
        secret_versions(&mut [Some(&mut desired), None, Some(&mut live)]);
        assert_eq!(desired["stringData"], json!({"same": MASK, "changed": MASK}));
        assert_eq!(live["data"], json!({"same": MASK, "changed": "++++++++++++"}));
    }

    #[test]
    fn no_copy_of_a_value_is_left() {
        let applied = with("stringData", &json!({"key": "hunter2"})).to_string();
        for copy in [applied.as_str(), "hunter2, not JSON"] {
            let mut object = with("data", &json!("hunter2"));
            let name = "kubectl.kubernetes.io/last-applied-configuration";
            object["metadata"] = json!({"annotations": {name: copy, "token": "hunter2"}});
            secret(&mut object);
            secret_annotations(&mut [Some(&mut object)], &["token"]);
            assert!(!object.to_string().contains("hunter2"), "{object}");
        }
    }

    #[test]
    fn other_kinds_are_left_alone() {
        let original =
            json!({"apiVersion": "example.com/v1", "kind": "Secret", "data": {"a": "visible"}});
        let mut object = original.clone();
        secret(&mut object);
        assert_eq!((text("visible", &[&object]).as_str(), &object), ("visible", &original));
    }

    #[test]
    fn messages_lose_every_spelling_of_a_value() {
        let object = with(
            "stringData",
            &json!({"a": "hunter2", "b": "line one\n<two>", "c": 12_345_678, "d": "a"}),
        );

        for (message, expected) in [
            ("got xhunter2x", "got x++++++++x"),
            ("got aHVudGVyMg==", "got ++++++++"),
            (r#"got "line one\n\u003ctwo\u003e""#, r#"got "++++++++""#),
            ("got 12345678", "got ++++++++"),
            ("[]byte{0x68, 0x75, 0x6e, 0x74, 0x65, 0x72, 0x32}", "[]byte{++++++++}"),
            (r#"bad value "a""#, r#"bad value "++++++++""#),
        ] {
            assert_eq!(text(message, &[&object]), expected);
        }
    }

    #[test]
    fn a_misspelt_field_is_hidden_too() {
        let mut object = serde_json::json!({"apiVersion": "v1", "kind": "Secret", "type": "Opaque", "stringdata": {"a": "hunter22"}});
        assert_eq!(text("bad: hunter22", &[&object]), format!("bad: {MASK}"));

        secret(&mut object);
        assert_eq!((&object["stringdata"]["a"], &object["type"]), (&MASK.into(), &"Opaque".into()));
    }
}
