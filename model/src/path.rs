//! Concrete paths into an object.

use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Field(String),
    Index(usize),
}

pub type Path = Vec<Step>;

impl Step {
    pub fn field(name: &str) -> Self {
        Self::Field(name.to_owned())
    }

    pub fn get<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        match self {
            Self::Field(name) => value.get(name),
            Self::Index(at) => value.get(at),
        }
    }

    fn get_mut<'a>(&self, value: &'a mut Value) -> Option<&'a mut Value> {
        match self {
            Self::Field(name) => value.get_mut(name),
            Self::Index(at) => value.get_mut(at),
        }
    }
}

/// The path that a JSON pointer stands for in `value`, if something is there.
pub fn of_pointer(pointer: &str, mut value: &Value) -> Option<Path> {
    let mut path = Path::new();
    for token in pointer.strip_prefix('/')?.split('/') {
        let step = match value {
            Value::Array(_) => Step::Index(token.parse().ok()?),
            _ => Step::Field(token.replace("~1", "/").replace("~0", "~")),
        };
        value = step.get(value)?;
        path.push(step);
    }
    Some(path)
}

/// Removes all the paths, which are sorted, each as it was before any other was removed.
pub fn remove_all(value: &mut Value, paths: &[Path]) {
    for (last, parents) in paths.iter().rev().filter_map(|path| path.split_last()) {
        match (parents.iter().try_fold(&mut *value, |value, step| step.get_mut(value)), last) {
            (Some(Value::Object(fields)), Step::Field(name)) => drop(fields.remove(name)),
            (Some(Value::Array(items)), &Step::Index(at)) if at < items.len() => {
                drop(items.remove(at));
            }
            _ => {}
        }
    }
}

/// Whether [`graft`] adds what the target lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Graft {
    Always,
    OverExisting,
}

/// Copies what `source` has at `path` to the same place in `target`, where list items may have
/// moved: a named item is found by its name.
pub fn graft(target: &mut Value, source: &Value, path: &[Step], mode: Graft) {
    let Some((step, rest)) = path.split_first() else {
        return target.clone_from(source);
    };
    let Some(from) = step.get(source) else { return };
    let adds = mode == Graft::Always;
    match step {
        Step::Field(name) => {
            let Some(fields) = target.as_object_mut() else { return };
            if let Some(child) = fields.get_mut(name) {
                graft(child, from, rest, mode);
            } else if adds {
                let mut child =
                    if from.is_array() { Value::Array(vec![]) } else { serde_json::json!({}) };
                let empty = child.clone();
                graft(&mut child, from, rest, mode);
                if rest.is_empty() || child != empty {
                    fields.insert(name.clone(), child);
                }
            }
        }
        &Step::Index(at) => {
            let inserts = adds && rest.is_empty();
            let Some(list) = target.as_array_mut() else { return };
            let counterpart = match from.get("name") {
                Some(name) => list.iter().position(|item| item.get("name") == Some(name)),
                None => (!inserts).then_some(at),
            };
            match counterpart.and_then(|at| list.get_mut(at)) {
                Some(item) => graft(item, from, rest, mode),
                None if inserts => list.insert(at.min(list.len()), from.clone()),
                None => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn paths_are_removed_as_they_stood_before_any_removal() {
        let mut value = json!({"a/b": 1, "list": ["x", "y", "z"]});
        let pointers = ["/a~1b", "/list/0", "/list/1", "/list/7", "/missing/field"];
        let paths: Vec<_> = pointers.iter().filter_map(|each| of_pointer(each, &value)).collect();
        remove_all(&mut value, &paths);
        assert_eq!(value, json!({"list": ["z"]}));
    }

    #[test]
    fn a_graft_follows_a_named_item_and_adds_only_when_asked() {
        let source = json!({"items": [{"name": "a", "size": 2}]});
        let path = of_pointer("/items/0/size", &source).unwrap();
        for (mode, grafted) in [
            (Graft::Always, json!({"name": "a", "size": 2})),
            (Graft::OverExisting, json!({"name": "a"})),
        ] {
            let mut target = json!({"items": [{"name": "b", "size": 1}, {"name": "a"}]});
            graft(&mut target, &source, &path, mode);
            assert_eq!(target, json!({"items": [{"name": "b", "size": 1}, grafted]}));
        }
    }
}
