//! The functions that a template can call: one table for each family.

mod argo;
mod arguments;
mod builtin;
mod case;
mod dates;
mod decimal;
mod dicts;
mod encoding;
mod escape;
mod general;
mod lists;
mod numbers;
mod paths;
mod random;
mod regexes;
mod strings;
mod urls;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use argo::{normalize, slugify};
pub(super) use arguments::{Argument, Arguments};
pub(crate) use escape::query_escape;

use super::{Dialect, Value};

type Outcome = Result<Value, String>;
type Run = fn(&Arguments) -> Outcome;

const COMMON: &[&[Function]] = &[
    builtin::FUNCTIONS,
    case::FUNCTIONS,
    dates::FUNCTIONS,
    dicts::FUNCTIONS,
    encoding::FUNCTIONS,
    escape::FUNCTIONS,
    general::FUNCTIONS,
    lists::FUNCTIONS,
    numbers::FUNCTIONS,
    paths::FUNCTIONS,
    random::FUNCTIONS,
    regexes::FUNCTIONS,
    strings::FUNCTIONS,
    urls::FUNCTIONS,
];

pub(super) fn find(name: &str, dialect: Dialect) -> Option<&'static Function> {
    static BY_NAME: LazyLock<HashMap<&str, &Function>> = LazyLock::new(|| {
        let names = |function: &'static Function| {
            function.aliases.iter().chain([&function.name]).map(move |name| (*name, function))
        };
        COMMON.iter().copied().flatten().flat_map(names).collect()
    });

    let own = if dialect == Dialect::ApplicationSet { argo::FUNCTIONS } else { &[] };
    BY_NAME.get(name).copied().or_else(|| own.iter().find(|function| function.name == name))
}

#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    aliases: &'static [&'static str],
    arity: usize,
    takes_more: bool,
    /// What a call costs, beyond the size of its values.
    pub(super) steps: usize,
    pub(super) body: Body,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Body {
    /// May walk its arguments and build new values, so both are weighed.
    Walk(Run),
    /// Only picks from its arguments, however large they are.
    Lookup(Run),
    /// Gives the first argument of this truth, and leaves the others unevaluated.
    FirstThatIs(bool),
}

impl Function {
    const fn new(name: &'static str, arity: usize, run: Run) -> Self {
        Self::with_body(name, arity, Body::Walk(run))
    }

    const fn lookup(name: &'static str, arity: usize, run: Run) -> Self {
        Self::with_body(name, arity, Body::Lookup(run))
    }

    const fn with_body(name: &'static str, arity: usize, body: Body) -> Self {
        Self { name, aliases: &[], arity, takes_more: false, steps: 0, body }
    }

    const fn or_more(self) -> Self {
        Self { takes_more: true, ..self }
    }

    const fn alias(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    const fn costing(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    pub(super) fn check_arity(&self, given: usize) -> Result<(), String> {
        if given == self.arity || (self.takes_more && given > self.arity) {
            return Ok(());
        }
        let at_least = if self.takes_more { "at least " } else { "" };
        Err(format!("wrong number of arguments: want {at_least}{}, got {given}", self.arity))
    }
}

#[expect(clippy::unnecessary_wraps, reason = "it keeps the tables to a line for each function")]
fn ok(value: impl Into<Value>) -> Outcome {
    Ok(value.into())
}
