//! jq path expressions. They come from tenants, so each run is metered.

mod meter;
mod syntax;

use std::collections::HashMap;
use std::sync::Arc;

use argosy_model::path::{Path, Segment};
use jaq_core::load::{Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Filter, Vars};
use jaq_json::Val;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;

use self::meter::{Metered, metered};

const MAX_PATHS: usize = 10_000;
const MAX_CACHED: usize = 1_000;

#[derive(Clone, Debug, thiserror::Error)]
#[error("jqPathExpressions: `{expression}` {problem}")]
pub struct JqError {
    expression: String,
    problem: String,
}

pub struct Query {
    text: String,
    filter: Filter<Metered>,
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
        syntax::check(text)?;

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
    pub fn paths(&self, object: &Value) -> Result<Vec<Path>, JqError> {
        let failed = |problem| JqError { expression: self.text.clone(), problem };
        let input = Val::deserialize(object).map_err(|error| failed(error.to_string()))?;

        let selected = metered(&self.filter.lut, |meter| {
            let outputs = self.filter.id.run((Ctx::<Metered>::new(meter, Vars::new([])), input));
            let outputs = outputs.map_while(Result::ok).take(MAX_PATHS + 1);
            outputs.map(|path| path.to_string()).collect::<Vec<_>>()
        });
        let selected = selected.map_err(failed)?;
        if selected.len() > MAX_PATHS {
            return Err(failed(format!("selects more than {MAX_PATHS} paths")));
        }

        let existing = |path: &String| resolve(&serde_json::from_str(path).ok()?, object);
        Ok(selected.iter().filter_map(existing).collect())
    }
}

fn resolve(steps: &Value, mut value: &Value) -> Option<Path> {
    let mut path = Path::new();
    for step in steps.as_array()? {
        let step = match step.as_i64() {
            Some(at @ 0..) => Segment::Index(usize::try_from(at).ok()?),
            Some(back) => Segment::Index(
                value.as_array()?.len().checked_add_signed(isize::try_from(back).ok()?)?,
            ),
            None => Segment::field(step.as_str()?),
        };
        value = step.get(value)?;
        path.push(step);
    }

    Some(path)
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
            (r#".env[] | select(.name == ("a", "b"))"#, &["/env/1"]),
            (r#".env[] | select([.name] | inside(["a", "b"]))"#, &["/env/1"]),
            (".missing[]", &[]),
            (".env[5]", &[]),
        ] {
            let expected: Vec<_> =
                pointers.iter().map(|each| of_pointer(each, &object).unwrap()).collect();
            assert_eq!(
                Query::compile(expression).unwrap().paths(&object).unwrap(),
                expected,
                "{expression}"
            );
        }
    }

    #[test]
    fn what_could_loop_or_read_the_environment_is_refused() {
        for expression in [
            "def f: f; f",
            "repeat(.)",
            ".[range(1e9)]",
            ".[env.HOME]",
            ".a[",
            "select([.,.] | length)",
            ".a |= .",
        ] {
            assert!(Query::compile(expression).is_err(), "{expression}");
        }
    }

    #[test]
    fn an_expression_that_multiplies_its_work_or_its_text_is_stopped() {
        for (expression, problem) in [
            (format!("{}empty", "(.,.)|".repeat(40)), "steps"),
            (format!("select(.a|{}length)", "(.+.)|".repeat(40)), "memory"),
            (format!("{}.a", "(.,.)|".repeat(14)), "paths"),
        ] {
            let error = Query::compile(&expression).unwrap().paths(&json!({"a": "x"})).unwrap_err();
            assert!(error.problem.contains(problem), "{error}");
        }
    }
}
