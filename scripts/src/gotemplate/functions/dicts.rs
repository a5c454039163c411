//! Maps. `set`, `unset` and the merges change their first argument.

use super::{Arguments, Function, Outcome, ok};
use crate::gotemplate::{Map, Value, budget};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("dict", 0, dict).or_more(),
    Function::lookup("get", 2, |a| Ok(a.map(0)?.get(a.text(1)?).unwrap_or_else(|| "".into()))),
    Function::lookup("hasKey", 2, |a| ok(a.map(0)?.get(a.text(1)?).is_some())),
    Function::lookup("dig", 3, dig).or_more(),
    Function::new("set", 3, set),
    Function::lookup("unset", 2, |a| {
        let map = a.map(0)?;
        map.remove(a.text(1)?);
        Ok(Value::Map(map))
    }),
    Function::new("keys", 0, |a| {
        let maps = a.each(0, Arguments::map)?;
        Ok(Value::strings(maps.iter().flat_map(Map::entries).map(|(key, _)| key)))
    })
    .or_more(),
    Function::new("values", 1, |a| {
        Ok(Value::list(a.map(0)?.entries().into_iter().map(|(_, item)| item)))
    }),
    Function::new("pluck", 1, |a| {
        let key = a.text(0)?;
        Ok(Value::list(a.each(1, Arguments::map)?.iter().filter_map(|map| map.get(key))))
    })
    .or_more(),
    Function::new("pick", 1, |a| select(a, true)).or_more(),
    Function::new("omit", 1, |a| select(a, false)).or_more(),
    Function::new("merge", 1, |a| merge_all(a, false)).or_more().alias(&["mustMerge"]),
    Function::new("mergeOverwrite", 1, |a| merge_all(a, true))
        .or_more()
        .alias(&["mustMergeOverwrite"]),
];

fn dict(arguments: &Arguments) -> Outcome {
    let mut values = arguments.from(0);
    ok(Value::map(std::iter::from_fn(|| {
        Some((values.next()?.to_string(), values.next().cloned().unwrap_or_else(|| "".into())))
    })))
}

/// Keys, then a default, then the map.
fn dig(arguments: &Arguments) -> Outcome {
    let keys = arguments.len() - 2;
    let mut found = arguments.value(keys + 1).clone();
    for index in 0..keys {
        let key = arguments.text(index)?;
        let Value::Map(map) = &found else {
            return Err(format!("cannot look up {key:?} in a {}", found.type_name()));
        };
        let Some(inner) = map.get(key) else { return Ok(arguments.value(keys).clone()) };
        found = inner;
    }

    Ok(found)
}

fn set(arguments: &Arguments) -> Outcome {
    if arguments.value(0).is_nil() {
        return Err("the map is missing".into());
    }
    let map = arguments.map(0)?;
    put(&map, arguments.text(1)?, arguments.value(2).clone())?;
    Ok(Value::Map(map))
}

/// A map inside itself could be neither printed nor freed.
fn put(map: &Map, key: &str, value: Value) -> Result<(), String> {
    budget::Budget::default().weigh(&value)?;
    if holds(&value, map) {
        return Err("a map cannot hold itself".into());
    }
    map.insert(key, value);
    Ok(())
}

fn holds(value: &Value, wanted: &Map) -> bool {
    match value {
        Value::Map(map) => {
            map.is(wanted) || map.entries().iter().any(|(_, item)| holds(item, wanted))
        }
        Value::List(list) => list.items().iter().any(|item| holds(item, wanted)),
        _ => false,
    }
}

fn select(arguments: &Arguments, keep: bool) -> Outcome {
    let names = arguments.each(1, Arguments::text)?;
    let entries = arguments.map(0)?.entries().into_iter();
    Ok(Value::map(entries.filter(|(key, _)| names.contains(&&**key) == keep)))
}

fn merge_all(arguments: &Arguments, overwrite: bool) -> Outcome {
    let target = arguments.map(0)?;
    for source in arguments.each(1, Arguments::map)? {
        merge(&target, &source, overwrite, 0)?;
    }
    Ok(Value::Map(target))
}

/// Without `overwrite`, an empty value in the target still gives way: `false`, `0` and `""` do.
fn merge(target: &Map, source: &Map, overwrite: bool, depth: usize) -> Result<(), String> {
    if depth > budget::DEPTH {
        return Err("the maps are nested too deep".into());
    }

    for (key, new) in source.entries() {
        match (target.get(&key).unwrap_or_default(), new) {
            (Value::Map(old), Value::Map(new)) => merge(&old, &new, overwrite, depth + 1)?,
            (old, new) if overwrite || !(old.is_true() || new.is_nil()) => put(target, &key, new)?,
            _ => {}
        }
    }

    Ok(())
}
