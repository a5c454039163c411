//! Naming the fields in which two objects differ. No value is named, so Secrets need no care.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use argosy_model::path::{Path, Segment};
use serde_json::Value;

use super::ownership::last_writer;

/// A field that a sync would change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// Such as `spec.template.spec.containers[0].image`.
    pub path: String,
    /// The field manager that last wrote the live value; none if the live object lacks the field.
    pub manager: Option<String>,
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.manager {
            Some(manager) => write!(formatter, "{} (last written by {manager})", self.path),
            None => formatter.write_str(&self.path),
        }
    }
}

/// Where `after` differs from `before`. `live` is `before` with its `managedFields`.
pub fn differences(before: &Value, after: &Value, live: &Value) -> Vec<Difference> {
    let mut paths = Vec::new();
    collect(before, after, &mut Path::new(), &mut paths);
    let describe = |path: &Path| Difference {
        path: display_path(path),
        manager: last_writer(path, live).map(str::to_owned),
    };
    paths.iter().map(describe).collect()
}

fn collect(before: &Value, after: &Value, path: &mut Path, found: &mut Vec<Path>) {
    let steps: BTreeSet<Segment> = match (before, after) {
        _ if before == after => return,
        (Value::Object(a), Value::Object(b)) => {
            a.keys().chain(b.keys()).map(|name| Segment::field(name)).collect()
        }
        (Value::Array(a), Value::Array(b)) => {
            (0..a.len().max(b.len())).map(Segment::Index).collect()
        }
        _ => return found.push(path.clone()),
    };

    for step in steps {
        let [before, after] = [before, after].map(|value| step.get(value).unwrap_or(&Value::Null));
        path.push(step);
        collect(before, after, path, found);
        path.pop();
    }
}

fn display_path(path: &Path) -> String {
    let mut text = String::new();
    for step in path {
        // Writing to a String cannot fail.
        let _ = match step {
            Segment::Index(at) => write!(text, "[{at}]"),
            Segment::Field(name) if name.contains('.') => write!(text, "[{name:?}]"),
            Segment::Field(name) if text.is_empty() => write!(text, "{name}"),
            Segment::Field(name) => write!(text, ".{name}"),
        };
    }

    text
}
