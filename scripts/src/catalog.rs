//! The built-in notification triggers and templates, as text.

use include_dir::{Dir, include_dir};

static TRIGGERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/triggers");
static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

/// Rhai functions that every trigger may call.
pub const FUNCTIONS: &str = include_str!("../triggers/functions.rhai");

/// How a template's `notice` is laid out for each service.
pub const LAYOUT: &str = include_str!("../templates/layout.yaml");

/// Each trigger's name and YAML.
pub fn triggers() -> impl Iterator<Item = (&'static str, &'static str)> {
    yaml_files(&TRIGGERS)
}

/// Each template's name and YAML.
pub fn templates() -> impl Iterator<Item = (&'static str, &'static str)> {
    yaml_files(&TEMPLATES).filter(|(name, _)| *name != "layout")
}

fn yaml_files(folder: &'static Dir) -> impl Iterator<Item = (&'static str, &'static str)> {
    folder.files().filter_map(|file| {
        Some((file.path().to_str()?.strip_suffix(".yaml")?, file.contents_utf8()?))
    })
}
