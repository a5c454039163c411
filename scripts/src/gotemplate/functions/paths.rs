//! Slash-separated paths, as text.

use super::{Function, ok};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("base", 1, |a| ok(base(a.text(0)?))).alias(&["osBase"]),
    Function::new("dir", 1, |a| ok(clean(a.text(0)?.trim_end_matches(|last| last != '/'))))
        .alias(&["osDir"]),
    Function::new("clean", 1, |a| ok(clean(a.text(0)?))).alias(&["osClean"]),
    Function::new("ext", 1, |a| ok(extension(a.text(0)?))).alias(&["osExt"]),
    Function::new("isAbs", 1, |a| ok(a.text(0)?.starts_with('/'))).alias(&["osIsAbs"]),
];

fn base(path: &str) -> &str {
    let fallback = if path.is_empty() { "." } else { "/" };
    path.rsplit('/').find(|name| !name.is_empty()).unwrap_or(fallback)
}

fn extension(path: &str) -> &str {
    let dot = path.rfind(['.', '/']).map(|start| &path[start..]);
    dot.filter(|extension| extension.starts_with('.')).unwrap_or_default()
}

fn clean(path: &str) -> String {
    let rooted = path.starts_with('/');
    let mut names = Vec::new();
    for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
        let cancelled = name == ".." && (names.pop_if(|last| *last != "..").is_some() || rooted);
        names.extend((!cancelled).then_some(name));
    }

    match names.join("/") {
        joined if rooted => format!("/{joined}"),
        joined if joined.is_empty() => ".".into(),
        joined => joined,
    }
}
