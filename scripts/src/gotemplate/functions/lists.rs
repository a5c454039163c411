//! Lists. None of these changes its argument.

use super::numbers::to_integer;
use super::{Arguments, Function, Outcome, ok};
use crate::gotemplate::value::Element;
use crate::gotemplate::{List, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("list", 0, |a| list(a.from(0))).or_more().alias(&["tuple"]),
    Function::new("append", 2, |a| list(a.list(0)?.iter().chain(a.from(1)))).alias(&[
        "mustAppend",
        "push",
        "mustPush",
    ]),
    Function::new("prepend", 2, |a| list(a.from(1).chain(a.list(0)?))).alias(&["mustPrepend"]),
    Function::lookup("first", 1, |a| Ok(a.list(0)?.first().cloned().unwrap_or_default()))
        .alias(&["mustFirst"]),
    Function::lookup("last", 1, |a| Ok(a.list(0)?.last().cloned().unwrap_or_default()))
        .alias(&["mustLast"]),
    Function::new("rest", 1, |a| list_or_nil(a.list(0)?.split_first().map(|(_, rest)| rest)))
        .alias(&["mustRest"]),
    Function::new("initial", 1, |a| list_or_nil(a.list(0)?.split_last().map(|(_, rest)| rest)))
        .alias(&["mustInitial"]),
    Function::new("reverse", 1, |a| list(a.list(0)?.iter().rev())).alias(&["mustReverse"]),
    Function::new("compact", 1, |a| list(a.list(0)?.iter().filter(|item| item.is_true())))
        .alias(&["mustCompact"]),
    Function::new("uniq", 1, unique).alias(&["mustUniq"]),
    Function::new("without", 1, |a| {
        list(a.list(0)?.iter().filter(|item| a.from(1).all(|unwanted| unwanted != *item)))
    })
    .or_more()
    .alias(&["mustWithout"]),
    Function::new("has", 2, |a| ok(!a.value(1).is_nil() && a.list(1)?.contains(a.value(0))))
        .alias(&["mustHas"]),
    Function::new("slice", 1, slice).or_more().alias(&["mustSlice"]),
    Function::new("concat", 0, |a| {
        let items = a.each(0, Arguments::list)?.concat();
        list_or_nil((!items.is_empty()).then_some(&items))
    })
    .or_more(),
    Function::new("chunk", 2, chunk).alias(&["mustChunk"]),
];

fn list<'a>(items: impl Iterator<Item = &'a Value>) -> Outcome {
    ok(Value::list(items.cloned()))
}

fn list_or_nil(items: Option<&[Value]>) -> Outcome {
    items.map_or_else(|| Ok(Value::List(List::nil(Element::Any))), |items| list(items.iter()))
}

fn unique(arguments: &Arguments) -> Outcome {
    // Equal values print alike, so only those with the same text need comparing.
    let mut seen = std::collections::HashMap::<String, Vec<&Value>>::new();
    list(arguments.list(0)?.iter().filter(|item| {
        let alike = seen.entry(item.to_string()).or_default();
        let is_new = !alike.contains(item);
        alike.extend(is_new.then_some(*item));
        is_new
    }))
}

fn slice(arguments: &Arguments) -> Outcome {
    let items = arguments.list(0)?;
    let (Value::List(whole), false) = (arguments.value(0), items.is_empty()) else {
        return Ok(Value::Nil);
    };

    let mut bounds =
        arguments.from(1).map(|bound| usize::try_from(to_integer(bound)).unwrap_or(usize::MAX));
    let range = bounds.next().unwrap_or(0)..bounds.next().unwrap_or(items.len());
    let part = items.get(range).ok_or("the bounds are out of range")?;
    Ok(Value::List(List::of(whole.element, part.iter().cloned())))
}

fn chunk(arguments: &Arguments) -> Outcome {
    match arguments.count(0)? {
        0 => Err("the size must be at least 1".into()),
        size => ok(Value::list(
            arguments.list(1)?.chunks(size).map(|chunk| Value::list(chunk.iter().cloned())),
        )),
    }
}
