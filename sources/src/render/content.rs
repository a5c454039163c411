//! A source's content id: its settings, and the object ids of what its render read.

use std::sync::Arc;

use argosy_model::ApplicationSource;
use argosy_model::names::annotation::MANIFEST_GENERATE_PATHS;
use argosy_model::sync::ContentId;
use serde_json::json;

use super::context::Context;
use super::glob;
use crate::Manifests;
use crate::cache::Key;
use crate::error::Result;
use crate::tools::MAIN;
use crate::tree::{Selection, path};

/// What a renderer made, and a digest of the files that it read.
pub(super) struct Output {
    pub manifests: Arc<Manifests>,
    pub inputs: Key,
}

impl Context<'_> {
    pub fn content_id(&self, inputs: Key) -> ContentId {
        let source = ApplicationSource {
            target_revision: String::new(),
            ..self.source.clone().into_owned()
        };
        let settings = json!(source).to_string();

        // A parameter such as `$ARGOCD_APP_REVISION` makes each commit new content. One that
        // tells of the cluster does not.
        ContentId::of(inputs).with(&settings).with(self.substitute(&settings.replace("KUBE_", "")))
    }

    /// The inputs of a tool that may read anything: those that the Application declares in
    /// `manifest-generate-paths`, or else the whole tree.
    pub async fn declared_inputs(&self) -> Result<Key> {
        let annotation = self.request.app.metadata.annotation(MANIFEST_GENERATE_PATHS);
        let Some(paths) = annotation.filter(|paths| !paths.trim().is_empty()) else {
            return Ok(self.whole(MAIN, self.tree()).await?.inputs.content);
        };

        let prepare = || {
            let (tree, folder, paths) =
                (self.tree().clone(), self.folder.path.clone(), paths.to_owned());
            move || {
                let mut selection = Selection::new(&tree);
                for pattern in paths.split(';').map(str::trim).filter(|each| !each.is_empty()) {
                    for found in glob::expand(&tree, "", &path::join_rooted(&folder, pattern)?)? {
                        selection.add(&found.path)?;
                    }
                }
                selection.finish()
            }
        };
        let key = self.tree().identity.with_json(&(&self.folder.path, paths));
        match self.scan(key, prepare).await {
            Ok(inputs) => Ok(inputs.content),
            Err(error) if error.is_transient() => Err(error),
            // With a path that makes no sense, every commit counts.
            Err(_) => Ok(self.whole(MAIN, self.tree()).await?.inputs.content),
        }
    }
}
