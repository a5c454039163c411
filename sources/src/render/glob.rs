//! Finds files by a pattern in which `*` stays within a folder and `**` spans any number of them.

use argosy_model::glob::Glob;

use crate::SourceError;
use crate::error::Result;
use crate::tree::{Found, Tree, path};

pub(super) fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// What matches below `folder`, by name, with a folder's own files before its subfolders'.
pub(super) fn expand(tree: &Tree, folder: &str, pattern: &str) -> Result<Vec<Found>> {
    let names: Vec<_> = path::segments(pattern).collect();
    let fixed = names.iter().take_while(|name| !name.contains(['*', '?', '[', '{', '\\'])).count();
    let start = path::join(folder, &names[..fixed].join("/"))?;
    let Some(start) = tree.find(&start)? else { return Ok(Vec::new()) };

    let compile = |name: &&str| (*name != "**").then(|| Glob::new(name)).transpose();
    let globs = names[fixed..].iter().map(compile).collect::<Result<Vec<_>, _>>();
    let globs = globs.map_err(|error| SourceError::Invalid(error.to_string()))?;
    if globs.is_empty() || !start.node.is_folder() {
        return Ok(globs.is_empty().then_some(start).into_iter().collect());
    }

    let mut matched = Vec::new();
    start.walk(&mut |found| {
        let reached = positions(&globs, &found.path[start.path.len()..]);
        matched.extend((reached.last() == Some(&true)).then(|| found.clone()));
        Ok(reached[..globs.len()].contains(&true))
    })?;

    matched.sort_by_cached_key(|found| {
        path::segments(path::parent(&found.path)).map(String::from).collect::<Vec<_>>()
    });
    Ok(matched)
}

/// After how many parts of the pattern `path` can end. `None` is `**`.
fn positions(globs: &[Option<Glob>], path: &str) -> Vec<bool> {
    let skip_stars = |reached: &mut [bool]| {
        for (at, glob) in globs.iter().enumerate() {
            reached[at + 1] |= reached[at] && glob.is_none();
        }
    };
    let mut reached: Vec<_> = (0..=globs.len()).map(|at| at == 0).collect();
    skip_stars(&mut reached);

    for name in path::segments(path) {
        let mut next = vec![false; reached.len()];
        for (at, glob) in globs.iter().enumerate().filter(|(at, _)| reached[*at]) {
            match glob {
                None => next[at] = true,
                Some(glob) => next[at + 1] |= glob.matches(name),
            }
        }
        skip_stars(&mut next);
        reached = next;
    }

    reached
}
