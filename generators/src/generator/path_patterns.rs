//! The three pattern languages of the Git generator.

use argosy_model::GitDirectoryGeneratorItem;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::error::GeneratorError;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    /// For directories: `*` stays within one segment, and `**` is no different.
    Segments,
    /// For files by default, as in `git ls-files`: `*` crosses `/`, and a folder means all in it.
    Pathspec,
    /// For files on request: only `**` crosses `/`, and `{a,b}` offers a choice.
    Doublestar,
}

pub(super) struct PathPatterns {
    included: GlobSet,
    excluded: GlobSet,
}

impl PathPatterns {
    pub(super) fn new(
        items: &[GitDirectoryGeneratorItem],
        syntax: Syntax,
    ) -> Result<Self, GeneratorError> {
        let compile = |exclude| {
            let mut set = GlobSetBuilder::new();
            for item in items.iter().filter(|item| item.exclude == exclude) {
                for glob in globs(&item.path, syntax) {
                    let mut builder = GlobBuilder::new(&glob);
                    set.add(builder.literal_separator(syntax != Syntax::Pathspec).build()?);
                }
            }
            set.build()
        };

        let checked = |exclude| compile(exclude).map_err(GeneratorError::invalid);
        Ok(Self { included: checked(false)?, excluded: checked(true)? })
    }

    pub(super) fn matches(&self, path: &str) -> bool {
        self.included.is_match(path) && !self.excluded.is_match(path)
    }
}

fn globs(pattern: &str, syntax: Syntax) -> Vec<String> {
    if syntax == Syntax::Segments {
        return vec![plain_stars(pattern)];
    }

    let segments: Vec<_> = pattern.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let cleaned = segments.join("/");
    match syntax {
        Syntax::Doublestar => vec![cleaned],
        _ if cleaned.contains(['*', '?', '[']) => vec![plain_stars(&cleaned)],
        _ if pattern.is_empty() => Vec::new(),
        _ if cleaned.is_empty() => vec!["*".to_owned()],
        _ => vec![plain_stars(&cleaned), plain_stars(&format!("{cleaned}/*"))],
    }
}

/// Takes the special meanings from `**` and from braces.
fn plain_stars(pattern: &str) -> String {
    let mut plain = String::new();
    for character in pattern.chars() {
        match character {
            '*' if plain.ends_with('*') => {}
            '{' | '}' if !plain.ends_with('\\') => plain.extend(['\\', character]),
            other => plain.push(other),
        }
    }

    plain
}

#[cfg(test)]
mod tests {
    use super::{Syntax::*, *};

    #[test]
    fn each_syntax_matches_as_in_argo_cd() {
        for (syntax, pattern, path, expected) in [
            (Segments, "apps/*", "apps/cart", true),
            (Segments, "apps/*", "apps/cart/base", false),
            (Segments, "apps/**", "apps/cart/base", false),
            (Segments, "apps/[^c]*", "apps/cart", false),
            (Segments, "apps/{cart,shop}", "apps/cart", false),
            (Pathspec, "envs/*.yaml", "envs/eu/prod.yaml", true),
            (Pathspec, "envs/**/app.yaml", "envs/app.yaml", false),
            (Pathspec, "./envs//app.yaml", "envs/app.yaml", true),
            (Pathspec, "envs", "envs/eu/app.yaml", true),
            (Pathspec, "env", "envs/eu/app.yaml", false),
            (Pathspec, "", "envs/eu/app.yaml", false),
            (Doublestar, "envs/*.yaml", "envs/eu/prod.yaml", false),
            (Doublestar, "envs/**/app.yaml", "envs/app.yaml", true),
            (Doublestar, "envs/**/app.{json,yaml}", "envs/a/b/app.json", true),
        ] {
            let item = GitDirectoryGeneratorItem { path: pattern.into(), exclude: false };
            let patterns = PathPatterns::new(&[item], syntax).unwrap();
            assert_eq!(patterns.matches(path), expected, "{pattern} on {path}");
        }
    }
}
