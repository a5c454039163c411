//! What `text/template` has without Sprig.

use std::cmp::Ordering;

use super::{Arguments, Body, Function, Outcome, ok};
use crate::gotemplate::Value;
use crate::gotemplate::print::print;
use crate::gotemplate::printf::printf;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::with_body("and", 1, Body::FirstThatIs(false)).or_more(),
    Function::with_body("or", 1, Body::FirstThatIs(true)).or_more(),
    Function::lookup("not", 1, |a| ok(!a.value(0).is_true())),
    Function::lookup("len", 1, |a| length(a.value(0))),
    Function::lookup("index", 1, |a| {
        a.from(1).try_fold(indexable(a.value(0))?, |v, k| index(&v, k))
    })
    .or_more(),
    Function::new("call", 1, call).or_more(),
    Function::lookup("eq", 2, equals_any).or_more(),
    Function::lookup("ne", 2, |a| ok(!equals(a.value(0), a.value(1))?)),
    Function::lookup("lt", 2, |a| ok(order(a)?.is_some_and(Ordering::is_lt))),
    Function::lookup("le", 2, |a| ok(order(a)?.is_some_and(Ordering::is_le))),
    Function::lookup("gt", 2, |a| ok(order(a)?.is_none_or(Ordering::is_gt))),
    Function::lookup("ge", 2, |a| ok(order(a)?.is_none_or(Ordering::is_ge))),
    Function::new("print", 0, |a| ok(print(a.from(0)))).or_more(),
    Function::new("println", 0, |a| {
        ok(a.from(0).map(Value::to_string).collect::<Vec<_>>().join(" ") + "\n")
    })
    .or_more(),
    Function::new("printf", 1, |a| {
        ok(printf(a.text(0)?, &a.from(1).cloned().collect::<Vec<_>>())?)
    })
    .or_more(),
];

fn length(value: &Value) -> Outcome {
    match value {
        Value::Text(text) => Ok(Value::count(text.len())),
        Value::List(list) => Ok(Value::count(list.items().len())),
        Value::Map(map) => Ok(Value::count(map.len())),
        other => Err(format!("a {} has no length", other.type_name())),
    }
}

fn indexable(value: &Value) -> Outcome {
    if value.is_nil() { Err("cannot index nil".into()) } else { Ok(value.clone()) }
}

fn index(collection: &Value, key: &Value) -> Outcome {
    let position = key.as_integer().map(|position| usize::try_from(position).unwrap_or(usize::MAX));
    let item = match (collection, key, position) {
        (Value::Map(map), Value::Text(key), _) => map.get(key).or_else(|| Some(map.zero_element())),
        (Value::List(list), _, Some(position)) => list.items().get(position).cloned(),
        (Value::Text(text), _, Some(position)) => {
            text.as_bytes().get(position).map(|byte| Value::Int((*byte).into()))
        }
        _ => {
            return Err(format!(
                "cannot index {} with {}",
                collection.type_name(),
                key.type_name()
            ));
        }
    };
    item.ok_or_else(|| format!("{key} is out of range"))
}

fn call(arguments: &Arguments) -> Outcome {
    match arguments.value(0) {
        Value::Function(function) => function(&arguments.from(1).cloned().collect::<Vec<_>>()),
        other => Err(format!("a {} is not a function", other.type_name())),
    }
}

fn equals_any(arguments: &Arguments) -> Outcome {
    for candidate in arguments.from(1) {
        if equals(arguments.value(0), candidate)? {
            return ok(true);
        }
    }
    ok(false)
}

fn equals(left: &Value, right: &Value) -> Result<bool, String> {
    let is_nil =
        |value: &Value| value.is_nil() || matches!(value, Value::List(list) if list.is_nil());
    match (left, right) {
        _ if left.is_nil() || right.is_nil() => Ok(is_nil(left) == is_nil(right)),
        (Value::Bool(_), Value::Bool(_)) | (Value::Time(_), Value::Time(_)) => Ok(left == right),
        _ => Ok(compare(left, right)? == Some(Ordering::Equal)),
    }
}

fn order(arguments: &Arguments) -> Result<Option<Ordering>, String> {
    compare(arguments.value(0), arguments.value(1))
}

fn compare(left: &Value, right: &Value) -> Result<Option<Ordering>, String> {
    match (left, right, left.as_integer().zip(right.as_integer())) {
        (_, _, Some((left, right))) => Ok(Some(left.cmp(&right))),
        (Value::Float(left), Value::Float(right), _) => Ok(left.partial_cmp(right)),
        (Value::Text(left), Value::Text(right), _) => Ok(Some(left.cmp(right))),
        _ => Err(format!("cannot compare {} with {}", left.type_name(), right.type_name())),
    }
}
