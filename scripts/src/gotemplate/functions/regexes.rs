//! Regular expressions. The pattern comes first, then the text.

use regex::Regex;

use super::{Arguments, Function, Outcome, ok};
use crate::gotemplate::value::Element;
use crate::gotemplate::{List, Value, patterns};

/// A pattern that is not in the cache takes about this long to compile.
const STEPS: usize = 50;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("regexMatch", 2, |a| {
        let (pattern, text) = (a.text(0)?, a.text(1)?);
        ok(patterns::compile(pattern).is_ok_and(|regex| regex.is_match(text)))
    })
    .costing(STEPS),
    Function::new("mustRegexMatch", 2, |a| ok(regex(a)?.is_match(a.text(1)?))).costing(STEPS),
    Function::new("regexFind", 2, |a| {
        ok(regex(a)?.find(a.text(1)?).map_or("", |found| found.as_str()))
    })
    .alias(&["mustRegexFind"])
    .costing(STEPS),
    Function::new("regexFindAll", 3, find_all).alias(&["mustRegexFindAll"]).costing(STEPS),
    Function::new("regexReplaceAll", 3, |a| {
        ok(patterns::replace_all(&regex(a)?, a.text(1)?, a.text(2)?)?)
    })
    .alias(&["mustRegexReplaceAll"])
    .costing(STEPS),
    Function::new("regexReplaceAllLiteral", 3, |a| {
        ok(patterns::replace_all(&regex(a)?, a.text(1)?, &a.text(2)?.replace('$', "$$"))?)
    })
    .alias(&["mustRegexReplaceAllLiteral"])
    .costing(STEPS),
    Function::new("regexSplit", 3, split).alias(&["mustRegexSplit"]).costing(STEPS),
    Function::new("regexQuoteMeta", 1, |a| {
        let escape = |own| r"\.+*?()|[]{}^$".contains(own).then_some('\\').into_iter().chain([own]);
        ok(a.text(0)?.chars().flat_map(escape).collect::<String>())
    }),
];

fn regex(arguments: &Arguments) -> Result<Regex, String> {
    patterns::compile(arguments.text(0)?)
}

/// A negative limit is none.
fn limit(arguments: &Arguments) -> Result<usize, String> {
    Ok(arguments.int(2)?.try_into().unwrap_or(usize::MAX))
}

fn strings_or_nil(texts: &[&str]) -> Outcome {
    ok(if texts.is_empty() { Value::List(List::nil(Element::Text)) } else { Value::strings(texts) })
}

fn find_all(arguments: &Arguments) -> Outcome {
    let regex = regex(arguments)?;
    let found = regex.find_iter(arguments.text(1)?).take(limit(arguments)?);
    strings_or_nil(&found.map(|found| found.as_str()).collect::<Vec<_>>())
}

/// An empty match at either end of the text splits nothing off.
fn split(arguments: &Arguments) -> Outcome {
    let (regex, text) = (regex(arguments)?, arguments.text(1)?);
    let Some(cuts) = limit(arguments)?.checked_sub(1) else { return strings_or_nil(&[]) };
    let separators =
        regex.find_iter(text).filter(|found| found.end() > 0 && found.start() < text.len());
    let mut parts = Vec::new();
    let mut start = 0;
    for separator in separators.take(cuts) {
        parts.push(&text[start..separator.start()]);
        start = separator.end();
    }

    parts.push(&text[start..]);
    strings_or_nil(&parts)
}
