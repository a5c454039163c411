//! Concrete paths into an object.

mod graft;

use serde_json::Value;

pub use self::graft::{Graft, graft};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Segment {
    Field(String),
    Index(usize),
}

pub type Path = Vec<Segment>;

impl Segment {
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
            Value::Array(_) => Segment::Index(token.parse().ok()?),
            _ => Segment::Field(token.replace("~1", "/").replace("~0", "~")),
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
            (Some(Value::Object(fields)), Segment::Field(name)) => drop(fields.remove(name)),
            (Some(Value::Array(items)), &Segment::Index(at)) if at < items.len() => {
                drop(items.remove(at));
            }
            _ => {}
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
}
