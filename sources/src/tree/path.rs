//! Paths within a source: relative to its root, `/` between names, empty for the root itself.

use crate::SourceError;
use crate::error::Result;

pub fn segments(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|name| !matches!(*name, "" | "."))
}

pub fn child(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// Where `reference` leads from `folder`. It must be relative and stay below the root.
pub fn join(folder: &str, reference: &str) -> Result<String> {
    let outside = || SourceError::Outside { path: reference.into() };
    if reference.starts_with('/') {
        return Err(outside());
    }

    let mut names = Vec::new();
    for name in segments(folder).chain(segments(reference)) {
        if name == ".." {
            names.pop().ok_or_else(outside)?;
        } else {
            names.push(name);
        }
    }

    Ok(names.join("/"))
}

/// Like [`join`], but a leading `/` means the root of the source.
pub fn join_rooted(folder: &str, reference: &str) -> Result<String> {
    let folder = if reference.starts_with('/') { "" } else { folder };
    join(folder, reference.trim_start_matches('/'))
}

/// The way from `folder` to `target`.
pub fn relative(folder: &str, target: &str) -> String {
    let shared = segments(folder).zip(segments(target)).take_while(|(a, b)| a == b).count();
    let up = segments(folder).skip(shared).map(|_| "..");
    let way = up.chain(segments(target).skip(shared)).collect::<Vec<_>>().join("/");
    if way.starts_with("..") { way } else { format!("./{way}") }
}
