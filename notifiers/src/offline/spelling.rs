//! Finds fields that a resource does not have. At run time they would only be missing, silently.
//!
//! All four languages write a path alike, so this reads paths from the text. It follows names that
//! are bound to one by `let`, `set`, `for` or a closure.

use std::collections::HashMap;

use argosy_model::crds;
use serde_json::{Value, json};

use crate::settings::suggestion;

/// Rhai reads these as properties of a list or a string.
const PROPERTIES: [&str; 3] = ["len", "is_empty", "bytes"];

pub(super) struct Speller {
    roots: HashMap<String, Value>,
}

fn word(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len())]
}

/// The length of the string literal or comment that the text starts with.
fn inert(text: &str) -> Option<usize> {
    if text.starts_with("//") || text.starts_with("/*") {
        return Some(
            text.find(if text.starts_with("//") { "\n" } else { "*/" }).unwrap_or(text.len()),
        );
    }

    let quote = text.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    let mut escaped = false;
    let closes = |c: char| {
        !std::mem::replace(&mut escaped, false)
            && (c == quote || {
                escaped = c == '\\';
                false
            })
    };
    Some(text[1..].find(closes).map_or(text.len(), |at| at + 2))
}

impl Speller {
    pub fn new() -> Self {
        let [app, set, project] = crds::outlines();
        let list = |item: &Value| json!({"type": "array", "items": item});
        let roots = [
            ("apps", list(&app)),
            ("appsets", list(&set)),
            ("previous", app.clone()),
            ("app", app),
            ("appset", set),
            ("appProject", project),
        ];
        Self { roots: roots.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect() }
    }

    /// Each with its offset. In a Go template a path starts with a dot.
    pub fn mistakes(&self, code: &str, is_go: bool) -> Vec<(usize, String)> {
        let mut names: HashMap<&str, &Value> =
            self.roots.iter().map(|(name, schema)| (name.as_str(), schema)).collect();
        if code.contains("appset") {
            names.insert("previous", &self.roots["appset"]);
        }

        let (mut mistakes, mut at) = (Vec::new(), 0);
        while let Some(first) = code[at..].chars().next() {
            let (before, name) = (&code[..at], word(&code[at..]));
            at += inert(&code[at..]).unwrap_or(name.len().max(first.len_utf8()));
            let after_dot = before.strip_suffix('.');
            let is_root = after_dot.map_or(!is_go, |before| {
                is_go && !before.ends_with(|c: char| c.is_alphanumeric() || c == ')')
            });
            if binds(before, &code[at..]) {
                names.remove(name);
            } else if let Some(schema) = names.get(name).filter(|_| is_root) {
                match walk(code, at, schema) {
                    Ok((end, schema)) => names.extend(bound(before, &code[end..], schema)),
                    Err(mistake) => mistakes.push(mistake),
                }
            }
        }

        mistakes
    }
}

/// Whether the name between these is being given a new meaning.
fn binds(before: &str, after: &str) -> bool {
    let keyword =
        before.split_whitespace().next_back().unwrap_or_default().trim_start_matches([';', '-']);
    matches!(keyword, "let" | "set" | "for") && before.ends_with(' ') && after.starts_with(' ')
}

/// Follows a path to its end, and gives the schema of what is there.
fn walk<'s>(
    code: &str,
    mut at: usize,
    mut schema: &'s Value,
) -> Result<(usize, &'s Value), (usize, String)> {
    loop {
        let rest = code[at..].strip_prefix('?').unwrap_or(&code[at..]);
        if let Some(length) = rest.strip_prefix('[').and_then(|inside| inside.find(']')) {
            schema = if rest[..=length].contains(':') { schema } else { &schema["items"] };
            at = code.len() - rest.len() + length + 2;
            continue;
        }

        let Some(name) = rest.strip_prefix('.').map(word).filter(|name| !name.is_empty()) else {
            return Ok((at, schema));
        };

        let start = code.len() - rest.len() + 1;
        if code[start + name.len()..].starts_with('(') {
            return Ok((at, schema));
        }

        schema = match (schema["properties"].as_object(), schema["type"].as_str()) {
            (Some(fields), _) => fields.get(name).ok_or_else(|| {
                (
                    start,
                    format!(
                        "there is no field `{name}` here{}",
                        suggestion(name, fields.keys().map(String::as_str))
                    ),
                )
            })?,
            (_, Some(kind)) if kind != "object" && !PROPERTIES.contains(&name) => {
                return Err((
                    start,
                    format!("there is no field `{name}` here: this is of the type {kind}"),
                ));
            }
            _ => &Value::Null,
        };
        at = start + name.len();
    }
}

/// The name that the text around a path binds to it, or to its items.
fn bound<'c, 's>(
    before: &'c str,
    after: &'c str,
    schema: &'s Value,
) -> Option<(&'c str, &'s Value)> {
    let call = after
        .trim_start_matches('?')
        .strip_prefix('.')
        .map(|method| (word(method), &method[word(method).len()..]));

    if let Some((method, arguments)) = call {
        let parameter = word(arguments.strip_prefix('(')?.trim_start().strip_prefix('|')?);
        return Some((
            parameter,
            if method.starts_with("reduce") { &Value::Null } else { &schema["items"] },
        ));
    }

    let mut words = before.split_whitespace().rev();
    let (operator, name) = (words.next()?, words.next()?);
    let is_whole =
        after.trim_start().starts_with([';', '{', '-']) || after.trim_start().starts_with("or []");

    match (words.next()?.trim_start_matches([';', '-']), operator) {
        ("for", "in") if is_whole || after.trim().is_empty() => Some((name, &schema["items"])),
        ("let" | "set", "=") if is_whole => Some((name, schema)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misspelt_field_is_found_wherever_its_path_starts() {
        let speller = Speller::new();
        for (code, is_go, wrong) in [
            ("app.status?.operationState.syncResult.revison", false, "revison"),
            ("app.spec.sources[0].repoUrl == 1", false, "repoUrl"),
            ("app.status.resources.some(|r| r.knd == 1)", false, "knd"),
            ("let state = app.status.operationState; state.fase", false, "fase"),
            ("for a in apps ;;; a.metadata.nmae", false, "nmae"),
            ("app.status.sync.status.value", false, "value"),
            ("if eq $.app.status.helth.status .x", true, "helth"),
        ] {
            let found = speller.mistakes(code, is_go);
            assert_eq!(
                found.iter().map(|(at, _)| word(&code[*at..])).collect::<Vec<_>>(),
                [wrong],
                "{code}"
            );
        }
    }

    #[test]
    fn what_only_looks_like_a_wrong_path_is_let_be() {
        let code = r#"app.metadata.labels["app.kubernetes.io/name"] + 'app.x' + app.metadata.labels.app.y // app.z
            app.status.resources.len + app.spec.project.to_upper() + app.spec.source.helm.valuesObject.any.thing
            + context.app.x + appset.status.applicationStatus.some(|app| app.step == "1")"#;
        assert_eq!(Speller::new().mistakes(code, false), []);
    }
}
