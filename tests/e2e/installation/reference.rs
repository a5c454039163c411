//! `docs/reference.md` against the source.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex::Regex;

const PAGE: &str = include_str!("../../../docs/reference.md");
const NAMES: &str = include_str!("../../../model/src/names.rs");
const PARAMETERS: &str = include_str!("../../../operator/src/run/params.rs");

fn captured<'a>(pattern: &str, text: &'a str) -> BTreeSet<&'a str> {
    let pattern = Regex::new(pattern).unwrap();
    pattern.captures_iter(text).map(|found| found.get(1).unwrap().as_str()).collect()
}

/// The product's code, without its tests.
fn source(path: &Path) -> String {
    let name = path.file_stem().unwrap().to_string_lossy();
    if name.ends_with("tests")
        || ["target", "testing", "names"].contains(&&*name)
        || name.starts_with('.')
    {
        return String::new();
    }

    match path.read_dir() {
        Ok(entries) => entries.map(|entry| source(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|it| it == "rs") => {
            let text = std::fs::read_to_string(path).unwrap();
            text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned()
        }
        Err(_) => String::new(),
    }
}

fn product() -> String {
    source(PathBuf::from(env!("CARGO_MANIFEST_DIR")).parent().unwrap())
}

#[test]
fn the_reference_has_every_name_and_key_that_the_code_reads() {
    let (code, listed) = (product(), captured("`([^`]+)`", PAGE));

    let mut read = captured(r#"(?m)^    pub const \w+: &str =\s+"(.+)";"#, NAMES);
    read.extend(captured(r#"(?m)^    \("([a-z.]+)", "[a-z-]+"\),"#, PARAMETERS));
    read.extend(captured(
        r#"(?:config|reader|config\(\))\s*\.(?:setting|switch|allows)\(\s*"([\w.]+)""#,
        &code,
    ));

    assert!(read.len() > 90, "the patterns no longer fit the source");
    assert_eq!(&read - &listed, BTreeSet::new());
}

#[test]
fn the_code_reads_every_key_that_the_reference_has() {
    let code = product() + NAMES;

    let mut unread = captured(r"`([a-z]+\.[\w./-]*)`", PAGE);
    unread.retain(|key| !code.contains(&format!("\"{key}")));

    // These two are put together from their parts.
    assert_eq!(unread, BTreeSet::from(["admin.enabled", "policy.csv"]));
}

#[test]
fn names_are_declared_in_one_module() {
    let code = product();
    let declared = captured(r#""((?:argocd\.argoproj\.io|argosy\.dev|helm\.sh)/[a-z-]+)""#, &code);

    assert_eq!(declared, BTreeSet::new());
}
