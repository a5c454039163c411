//! The files that rendering a chart reads.

use std::sync::Arc;

use argosy_model::ApplicationSourceHelm;

use super::dependencies::{self, Dependency};
use super::values::{self, Values};
use crate::SourceError;
use crate::error::Result;
use crate::render::context::Context;
use crate::render::renders::Scan;
use crate::tools::{MAIN, Mount, Workspace};
use crate::tree::{Found, Selection, Tree, path};

pub(super) struct Chart {
    pub workspace: Workspace,
    pub values: Values,
    /// Dependencies to fetch from their repositories.
    pub missing: Vec<Dependency>,
}

impl Scan for Chart {
    fn bytes(&self) -> usize {
        let mounts: usize = self.workspace.mounts.iter().map(|mount| mount.inputs.bytes()).sum();
        mounts + 200 * (self.values.flags.len() + self.missing.len())
    }
}

/// A repository that value files are read from, and its folder in the workspace.
pub(super) struct Root<'a> {
    pub at: String,
    pub tree: &'a Tree,
    pub selection: Selection<'a>,
}

pub(super) async fn scan(
    context: &Context<'_>,
    helm: &ApplicationSourceHelm,
) -> Result<Arc<Chart>> {
    let wanted = values::wanted(context, helm)?;
    let lenders = context
        .request
        .sources
        .iter()
        .zip(context.checkouts)
        .filter(|(source, _)| !source.r#ref.is_empty());

    let lenders =
        lenders.map(|(source, checkout)| (values::folder_of(&source.r#ref), &checkout.tree));
    let trees: Vec<_> = [(MAIN.to_owned(), context.tree())].into_iter().chain(lenders).collect();
    let key =
        trees.iter().fold(context.tree().scope, |key, (at, tree)| key.with(at).with(tree.identity));
    let key = key.with_json(&(&context.folder.path, &wanted));
    let prepare = || {
        let trees: Vec<_> = trees.into_iter().map(|(at, tree)| (at, tree.clone())).collect();
        let folder = context.folder.clone();
        move || read(&trees, &folder, &wanted)
    };
    context.scan(key, prepare).await
}

fn read(trees: &[(String, Tree)], folder: &Found, wanted: &values::Wanted) -> Result<Chart> {
    let mut roots: Vec<_> = trees
        .iter()
        .map(|(at, tree)| Root { at: at.clone(), tree, selection: Selection::new(tree) })
        .collect();
    let mut workspace = Workspace::default();
    let main = &mut roots[0];
    if main.tree.file(&path::child(&folder.path, "Chart.yaml"))?.is_none() {
        return Err(SourceError::NotFound { path: path::child(&folder.path, "Chart.yaml") });
    }

    main.selection.add(if wanted.needs_whole_tree() { "" } else { &folder.path })?;
    let missing = dependencies::link_local(main, folder, &mut workspace)?;
    let values = values::select(&mut roots, &folder.path, wanted)?;
    for Root { at, tree, selection } in roots {
        workspace.mounts.push(Mount {
            at,
            tree: tree.clone(),
            inputs: Arc::new(selection.finish()?),
        });
    }

    Ok(Chart { workspace, values, missing })
}
