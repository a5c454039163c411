//! `.argocd-source.yaml`: tool settings that are kept in Git.

use std::borrow::Cow;

use argosy_model::{ApplicationSource, parse_value, yaml};
use serde_json::Value;

use crate::SourceError;
use crate::error::Result;
use crate::limits::{MANIFEST_BYTES, MB};
use crate::tree::{Found, Tree, path};

/// Merges the common file, then the Application's own. Neither can move the source elsewhere.
pub(super) fn apply<'a>(
    source: &'a ApplicationSource,
    tree: &Tree,
    folder: &Found,
    instance_name: &str,
) -> Result<Cow<'a, ApplicationSource>> {
    let mut source = Cow::Borrowed(source);
    for name in [".argocd-source.yaml".into(), format!(".argocd-source-{instance_name}.yaml")] {
        if folder.node.child(&name)?.is_none() {
            continue;
        }
        let file = tree.require(&path::child(&folder.path, &name))?;
        let refused = |error: &dyn std::fmt::Display| SourceError::file(&file.path, error);
        let mut merged = serde_json::to_value(&*source).map_err(|error| refused(&error))?;
        json_patch::merge(&mut merged, &read_map_within(&file, MB)?);
        let ApplicationSource { helm, kustomize, directory, plugin, .. } =
            parse_value(merged).map_err(|error| refused(&error))?;
        source = Cow::Owned(ApplicationSource {
            helm,
            kustomize,
            directory,
            plugin,
            ..source.into_owned()
        });
    }

    Ok(source)
}

/// A file of settings: its first document, which is a map.
pub(super) fn read_map(file: &Found) -> Result<Value> {
    read_map_within(file, MANIFEST_BYTES)
}

fn read_map_within(file: &Found, limit: usize) -> Result<Value> {
    let documents = yaml::read_documents(&file.read(limit)?);
    match documents.map_err(|error| SourceError::file(&file.path, error))?.into_iter().next() {
        None => Ok(serde_json::Map::new().into()),
        Some(map @ Value::Object(_)) => Ok(map),
        Some(_) => Err(SourceError::file(&file.path, "it must hold a map of settings")),
    }
}
