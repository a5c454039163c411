//! `{{param}}` templates. A placeholder that names no string parameter stays as it is.

use serde_json::{Map, Value};

#[derive(Debug, thiserror::Error)]
#[error("a {{{{ is not closed by }}}}")]
pub(super) struct Unclosed;

pub(super) struct Template {
    /// Literal text, then the inside of the placeholder that follows it.
    parts: Vec<(String, String)>,
    tail: String,
}

impl Template {
    pub(super) fn parse(text: &str) -> Result<Self, Unclosed> {
        let closed_on_one_line =
            |line: &str| line.split_once("{{").is_some_and(|(_, rest)| rest.contains("}}"));
        let (mut parts, mut rest) = (Vec::new(), text);
        if text.split('\n').any(closed_on_one_line) {
            while let Some((literal, opened)) = rest.split_once("{{") {
                let (inside, after) = opened.split_once("}}").ok_or(Unclosed)?;
                parts.push((literal.to_owned(), inside.to_owned()));
                rest = after;
            }
        }

        Ok(Self { parts, tail: rest.to_owned() })
    }

    pub(super) fn render(&self, params: &Map<String, Value>) -> String {
        let mut output = String::new();
        for (literal, inside) in &self.parts {
            output.push_str(literal);
            match params.get(inside.trim()).and_then(Value::as_str) {
                Some(value) if !inside.trim().is_empty() => output.push_str(value),
                _ => output.extend(["{{", inside, "}}"]),
            }
        }

        output + self.tail.as_str()
    }
}
