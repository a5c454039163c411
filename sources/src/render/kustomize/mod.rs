//! Kustomize overlays.

mod edits;
mod references;
mod remote;

use std::collections::BTreeMap;
use std::sync::Arc;

use argosy_model::{ApplicationSourceKustomize, Config, yaml};
use serde_json::Value;

use self::references::Overlay;
use super::SourceType;
use super::content::Output;
use super::context::Context;
use super::overrides::read_map;
use super::renders::Slot;
use crate::cache::Key;
use crate::error::Result;
use crate::tools::{Job, Tool, Workspace};
use crate::tree::{Found, Tree, path};
use crate::{Manifests, SourceError};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

pub(super) fn is_kustomization(folder: &Found) -> Result<bool> {
    FILE_NAMES.iter().try_fold(false, |found, name| Ok(found || folder.node.child(name)?.is_some()))
}

pub(super) async fn render(context: &Context<'_>) -> Result<Output> {
    let options = edits::resolved(context);
    let (program, build_options) = settings(&context.fetcher.config, &options.version)?;
    let has = |flag| build_options.iter().any(|option| option.starts_with(flag));
    let (runs_helm, runs_plugins) = (has("--enable-helm"), has("--enable-alpha-plugins"));
    let own = scan(context, context.tree(), &context.folder.path, &options).await?;
    let bases = remote::assemble(context, own).await?;

    let target = context.target(&options.kube_version, &options.api_versions);
    let sees_cluster = runs_helm && (bases.traits.has_charts || bases.traits.has_generators);
    let mut arguments = [&["build".into(), ".".into()], &build_options[..]].concat();
    let mut environment = if runs_plugins && bases.traits.has_plugins {
        context.environment()
    } else {
        BTreeMap::new()
    };
    let folder = context.working_folder();
    let key =
        context.tools_version().await?.with_json(&(&program, &arguments, &folder, &environment));
    let mut key =
        if sees_cluster { key.with(target.kube_version).with(target.api_digest) } else { key };
    if sees_cluster {
        arguments.extend(target.flags("helm-"));
        // Charts can generate passwords.
        key = key.with(context.request.instance_name);
    }
    environment.extend(context.proxy_variables());
    let job = Job { tool: Tool::Kustomize { program, arguments }, folder, environment };
    let build = Build { context, job, key, volatile: bases.traits.volatile };
    // What generators and plugins read cannot be told from outside, and they may not fail without it.
    if bases.traits.has_generators
        || bases.traits.has_plugins && (runs_plugins || context.fetcher.keys_only)
    {
        return build.whole(&bases.workspace).await;
    }
    build.narrow_first(&bases.workspace).await
}

struct Build<'a> {
    context: &'a Context<'a>,
    job: Job,
    key: Key,
    volatile: bool,
}

impl Build<'_> {
    async fn narrow_first(&self, workspace: &Workspace) -> Result<Output> {
        // Marks the inputs whose render needs more, so that it is not tried after each back-off.
        let needs_more = Slot { key: self.key.with(workspace.key()).with("more"), volatile: false };
        if !self.context.fetcher.keys_only && self.context.peek(needs_more).is_some() {
            return self.whole(workspace).await;
        }

        match self.with(workspace).await {
            Err(narrow @ SourceError::Tool { .. }) => match self.whole(workspace).await {
                Ok(output) => {
                    self.context.publish(needs_more, &Arc::new(Manifests::new(&[])));
                    Ok(output)
                }
                Err(SourceError::Outside { .. } | SourceError::Limit(_)) => Err(narrow),
                failed => failed,
            },
            rendered => rendered,
        }
    }

    async fn whole(&self, narrow: &Workspace) -> Result<Output> {
        let mut workspace = narrow.clone();
        for mount in &mut workspace.mounts {
            *mount = self.context.whole(&mount.at, &mount.tree).await?;
        }

        let manifests = self.with(&workspace).await?.manifests;
        Ok(Output {
            manifests,
            inputs: narrow.content().with(self.context.declared_inputs().await?),
        })
    }

    async fn with(&self, workspace: &Workspace) -> Result<Output> {
        let (context, slot) =
            (self.context, Slot { key: self.key.with(workspace.key()), volatile: self.volatile });
        let render =
            || context.generate(&context.renders().runner, self.job.clone(), workspace.clone());
        let manifests = context.cached(slot, SourceType::Kustomize, render).await?;

        Ok(Output { manifests, inputs: workspace.content() })
    }
}

async fn scan(
    context: &Context<'_>,
    tree: &Tree,
    folder: &str,
    options: &ApplicationSourceKustomize,
) -> Result<Arc<Overlay>> {
    let prepare = || {
        let (tree, folder, options) = (tree.clone(), folder.to_owned(), options.clone());
        move || {
            let file = kustomization_in(&tree, &folder)?;
            let file = file.ok_or_else(|| SourceError::NotFound {
                path: path::child(&folder, FILE_NAMES[0]),
            })?;
            let mut edited = None;
            if edits::change_anything(&options) {
                let document = edited.insert(read_map(&file)?);
                edits::apply(document, &options, &tree, &folder)
                    .map_err(|why| SourceError::file(&file.path, why))?;
            }
            references::select(&tree, &folder, edited)
        }
    };
    context.scan(tree.identity.with_json(&(folder, options)), prepare).await
}

/// Under the path that Kustomize opens, also if that is a link.
fn kustomization_in(tree: &Tree, folder: &str) -> Result<Option<Found>> {
    for name in FILE_NAMES {
        let path = path::child(folder, name);
        if let Some(found) = tree.file(&path)? {
            return Ok(Some(Found { path, ..found }));
        }
    }
    Ok(None)
}

fn serialized(document: &Value) -> Vec<u8> {
    yaml::write(document).into()
}

/// The program for `version`, and its build options.
fn settings(config: &Config, version: &str) -> Result<(String, Vec<String>)> {
    let words = |key: &str| {
        config.setting(key).unwrap_or_default().split_whitespace().map(String::from).collect()
    };
    if version.is_empty() {
        return Ok(("kustomize".into(), words("kustomize.buildOptions")));
    }

    let program = ["path", "version"]
        .iter()
        .find_map(|key| config.setting(&format!("kustomize.{key}.{version}")));
    let unknown = || {
        SourceError::Invalid(format!(
            "kustomize version {version} has no kustomize.path.{version} in argocd-cm"
        ))
    };

    Ok((
        program.ok_or_else(unknown)?.trim().into(),
        words(&format!("kustomize.buildOptions.{version}")),
    ))
}
