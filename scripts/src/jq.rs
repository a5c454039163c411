//! jq path expressions. They come from tenants and jq has no step limit, so the constructs that
//! can loop or reach outside the object are refused.

use std::collections::HashMap;
use std::sync::Arc;

use argosy_model::path::{Path, Step};
use jaq_core::load::{Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Filter, Vars, data::JustLut};
use jaq_json::Val;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;

const MAX_LENGTH: usize = 2_000;
const MAX_NESTING: usize = 24;
const MAX_PATHS: usize = 10_000;
const MAX_CACHED: usize = 1_000;
const FORBIDDEN: [&str; 15] = [
    "combinations",
    "def",
    "env",
    "foreach",
    "halt",
    "halt_error",
    "import",
    "include",
    "range",
    "recurse",
    "reduce",
    "repeat",
    "until",
    "walk",
    "while",
];

#[derive(Clone, Debug, thiserror::Error)]
#[error("jqPathExpressions: `{expression}` {problem}")]
pub struct JqError {
    expression: String,
    problem: String,
}

pub struct Query {
    text: String,
    filter: Filter<JustLut<Val>>,
}

/// Compiling means parsing jq's standard library, and a fleet repeats a few expressions.
#[derive(Default)]
pub struct JqCache(Mutex<HashMap<String, Arc<Query>>>);

impl JqCache {
    pub fn compile(&self, expression: &str) -> Result<Arc<Query>, JqError> {
        if let Some(query) = self.0.lock().get(expression) {
            return Ok(query.clone());
        }
        let failed = |problem| JqError { expression: expression.to_owned(), problem };
        let query = Arc::new(Query::compile(expression).map_err(failed)?);
        let mut cache = self.0.lock();
        if cache.len() >= MAX_CACHED {
            cache.clear();
        }
        cache.insert(expression.to_owned(), query.clone());
        Ok(query)
    }
}

impl Query {
    fn compile(text: &str) -> Result<Self, String> {
        check_bounded(text)?;
        let code = format!("path({text}\n)");
        let arena = Arena::default();
        let library = jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs());
        let modules = Loader::new(library)
            .load(&arena, File { code: code.as_str(), path: () })
            .map_err(|_| "is not valid jq")?;
        let filter = Compiler::default()
            .with_funs(jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs()))
            .compile(modules)
            .map_err(|_| "uses a function or variable that does not exist")?;
        Ok(Self { text: text.to_owned(), filter })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The selected paths that exist. An expression that fails on this object, as `.a[]` does
    /// where there is no `a`, selects what it found until then.
    pub fn paths(&self, object: &Value) -> Vec<Path> {
        let Ok(input) = Val::deserialize(object) else { return Vec::new() };
        let context = Ctx::<JustLut<Val>>::new(&self.filter.lut, Vars::new([]));
        let outputs = self.filter.id.run((context, input)).map_while(Result::ok).take(MAX_PATHS);
        outputs
            .filter_map(|path| resolve(&serde_json::from_str(&path.to_string()).ok()?, object))
            .collect()
    }
}

fn resolve(steps: &Value, mut value: &Value) -> Option<Path> {
    let mut path = Path::new();
    for step in steps.as_array()? {
        let step = match step.as_i64() {
            Some(at @ 0..) => Step::Index(usize::try_from(at).ok()?),
            Some(back) => Step::Index(
                value.as_array()?.len().checked_add_signed(isize::try_from(back).ok()?)?,
            ),
            None => Step::field(step.as_str()?),
        };
        value = step.get(value)?;
        path.push(step);
    }
    Some(path)
}

fn check_bounded(text: &str) -> Result<(), String> {
    if text.len() > MAX_LENGTH {
        return Err(format!("is longer than {MAX_LENGTH} characters"));
    }
    if text.contains("\\(") || text.contains('#') && without_strings(text).contains('#') {
        return Err("has a comment or string interpolation, which Argosy does not allow".into());
    }
    let code = without_strings(text);
    let mut depth = 0_usize;
    for character in code.chars() {
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.checked_sub(1).ok_or("is not valid jq")?,
            '*' => return Err("uses `*`, which Argosy does not allow".into()),
            _ => {}
        }
        if depth > MAX_NESTING {
            return Err(format!("is nested more than {MAX_NESTING} deep"));
        }
    }
    // A word after a dot is a field's name.
    let words = code.split(|c: char| !(c.is_alphanumeric() || matches!(c, '_' | '.' | '$')));
    let mut calls = words.filter_map(|word| word.split('.').next());
    match calls.find(|word| FORBIDDEN.contains(word)) {
        Some(word) => Err(format!("uses `{word}`, which Argosy does not allow")),
        None => Ok(()),
    }
}

fn without_strings(text: &str) -> String {
    let (mut code, mut quoted, mut characters) = (String::new(), false, text.chars());
    while let Some(character) = characters.next() {
        match character {
            '"' => {
                quoted = !quoted;
                code.push(' ');
            }
            '\\' if quoted => drop(characters.next()),
            _ if quoted => {}
            _ => code.push(character),
        }
    }
    code
}

#[cfg(test)]
mod tests {
    use argosy_model::path::of_pointer;
    use serde_json::json;

    use super::*;

    #[test]
    fn an_expression_selects_the_paths_that_exist() {
        let object = json!({"env": [{"name": "while"}, {"name": "b"}]});
        for (expression, pointers) in [
            (r#".env[] | select(.name == "while")"#, &["/env/0"][..]),
            (".env[-1].name", &["/env/1/name"]),
            (".missing[]", &[]),
            (".env[5]", &[]),
        ] {
            let expected: Vec<_> =
                pointers.iter().map(|each| of_pointer(each, &object).unwrap()).collect();
            assert_eq!(
                Query::compile(expression).unwrap().paths(&object),
                expected,
                "{expression}"
            );
        }
    }

    #[test]
    fn what_could_loop_or_read_the_environment_is_refused() {
        for expression in ["def f: f; f", "repeat(.)", ".[range(1e9)]", ".[env.HOME]", ".a["] {
            assert!(Query::compile(expression).is_err(), "{expression}");
        }
    }
}
