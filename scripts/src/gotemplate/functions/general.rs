//! Defaults, reflection, versions and failure.

use std::sync::Arc;

use super::{Arguments, Function, Outcome, ok};
use crate::gotemplate::value::Element;
use crate::gotemplate::version::Version;
use crate::gotemplate::{List, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::lookup("default", 1, |a| Ok(a.value(a.value(1).is_true().into()).clone())).or_more(),
    Function::lookup("empty", 1, |a| ok(!a.value(0).is_true())),
    Function::lookup("coalesce", 0, |a| {
        Ok(a.from(0).find(|v| v.is_true()).cloned().unwrap_or_default())
    })
    .or_more(),
    Function::lookup("all", 0, |a| ok(a.from(0).all(Value::is_true))).or_more(),
    Function::lookup("any", 0, |a| ok(a.from(0).any(Value::is_true))).or_more(),
    Function::lookup("ternary", 3, |a| Ok(a.value((!a.flag(2)?).into()).clone())),
    Function::lookup("fail", 1, |a| Err(a.text(0)?.to_owned())),
    Function::lookup("hello", 0, |_| ok("Hello!")),
    Function::lookup("typeOf", 1, |a| ok(a.value(0).type_name())),
    Function::lookup("typeIs", 2, |a| ok(a.text(0)? == a.value(1).type_name())),
    Function::lookup("typeIsLike", 2, |a| {
        let (wanted, actual) = (a.text(0)?, a.value(1).type_name());
        ok(wanted == actual || Some(wanted) == actual.strip_prefix('*'))
    }),
    Function::lookup("kindOf", 1, |a| ok(a.value(0).kind_name())),
    Function::lookup("kindIs", 2, |a| ok(a.text(0)? == a.value(1).kind_name())),
    Function::new("deepEqual", 2, |a| ok(a.value(0) == a.value(1))),
    Function::new("deepCopy", 1, deep_copy).alias(&["mustDeepCopy"]),
    Function::new("semver", 1, |a| Ok(Value::Version(Arc::new(Version::parse(a.text(0)?)?)))),
    Function::new("semverCompare", 2, |a| ok(Version::parse(a.text(1)?)?.satisfies(a.text(0)?)?)),
];

fn deep_copy(arguments: &Arguments) -> Outcome {
    let value = arguments.value(0);
    if value.is_nil() { Err("cannot copy nil".into()) } else { Ok(copy(value)) }
}

fn copy(value: &Value) -> Value {
    match value {
        Value::List(list) if !list.is_nil() => {
            Value::List(List::of(list.element, list.items().iter().map(copy)))
        }
        Value::Map(map) => {
            let copied =
                Value::map(map.entries().into_iter().map(|(key, item)| (key, copy(&item))));
            if map.element == Element::Text { copied.with_string_map_at(&[]) } else { copied }
        }
        other => other.clone(),
    }
}
