//! Plain YAML, JSON and Jsonnet files.

use std::collections::BTreeMap;
use std::sync::Arc;

use argosy_model::glob::Glob;
use argosy_model::yaml::AliasBudget;
use argosy_model::{ApplicationSourceDirectory, JsonnetVar, yaml};
use serde_json::Value;

use super::content::Output;
use super::context::Context;
use super::renders::{Scan, Slot};
use super::{SourceType, imports};
use crate::cache::Key;
use crate::error::Result;
use crate::limits::too_large;
use crate::manifests::Collector;
use crate::tools::{Evaluation, Job, MAIN, Mount, Tool, Workspace};
use crate::tree::{Found, Inputs, Kind, Selection, Tree, path};
use crate::{Manifests, SourceError};

const SKIP_MARK: &str = "+argocd:skip-file-rendering";

struct Listing {
    /// Each under the path that it was listed by, which for a link is not where it lies.
    files: Vec<Found>,
    /// The Jsonnet among them, and all that it imports.
    jsonnet: Option<(Evaluation, Arc<Inputs>)>,
    digest: Key,
    /// Files that only the case of their extension keeps out.
    skipped: Vec<String>,
}

impl Scan for Listing {
    fn bytes(&self) -> usize {
        150 * self.files.len() + self.jsonnet.as_ref().map_or(0, |(_, inputs)| inputs.bytes())
    }
}

pub(super) async fn render(context: &Context<'_>) -> Result<Output> {
    let options = options(context);
    let jsonnet = context.fetcher.config.switch("jsonnet.enable", true)?;
    let key = reach(context, &options)?.with_json(&(&context.folder.path, &options, jsonnet));
    let prepare = || {
        let (tree, folder) = (context.tree().clone(), context.folder.clone());
        move || list(&tree, &folder, &options, jsonnet)
    };
    let listing = context.scan(key, prepare).await?;
    let slot = Slot {
        key: context.tree().scope.with(listing.digest).with_json(&listing.skipped),
        volatile: false,
    };
    let render = || async {
        let (evaluated, listing) = (evaluate(context, &listing).await?, listing.clone());
        let limit = context.renders().manifest_bytes;
        context.read(move || collect(&listing, evaluated, limit)).await
    };
    let manifests = context.cached(slot, SourceType::Directory, render).await?;

    Ok(Output { manifests, inputs: listing.digest })
}

/// Names all that a listing can read. That is mostly just the folder, which a commit elsewhere
/// leaves as it is. A link or an import can lead anywhere.
fn reach(context: &Context, options: &ApplicationSourceDirectory) -> Result<Key> {
    let stays_inside = |found: Found| match found.node.kind {
        Kind::File | Kind::Executable => extension(&found.path) != "jsonnet",
        Kind::Folder => !options.recurse,
        Kind::Link | Kind::Submodule => false,
    };

    let is_closed = context.checkout.git.is_some() && context.folder.children()?.all(stays_inside);
    Ok(if is_closed {
        context.tree().scope.with(context.folder.node.id()?.as_bytes())
    } else {
        context.tree().identity
    })
}

fn options(context: &Context) -> ApplicationSourceDirectory {
    let mut options = context.source.directory.as_deref().cloned().unwrap_or_default();
    for JsonnetVar { value, .. } in
        options.jsonnet.ext_vars.iter_mut().chain(&mut options.jsonnet.tlas)
    {
        *value = context.substitute(value);
    }
    options
}

fn list(
    tree: &Tree,
    folder: &Found,
    options: &ApplicationSourceDirectory,
    jsonnet: bool,
) -> Result<Listing> {
    let (mut files, skipped) = manifest_files(tree, folder, options)?;
    files.retain(|file| jsonnet || extension(&file.path) != "jsonnet");
    let mut digest = Key::of("directory");
    for file in &files {
        digest = digest.with(&file.path).with(file.node.id()?.as_bytes());
    }

    let programs = files.iter().filter(|file| extension(&file.path) == "jsonnet");
    let programs: Vec<_> = programs.map(|file| file.path.clone()).collect();
    if programs.is_empty() {
        return Ok(Listing { files, jsonnet: None, digest, skipped });
    }

    // Later libraries win, and the source's own folder comes last.
    let libraries = options.jsonnet.libs.iter().rev().map(|library| path::join_rooted("", library));
    let evaluation = Evaluation {
        files: programs,
        libraries: libraries.chain([Ok(folder.path.clone())]).collect::<Result<_>>()?,
        variables: options.jsonnet.ext_vars.clone(),
        arguments: options.jsonnet.tlas.clone(),
    };

    let mut selection = Selection::new(tree);
    imports::select(&mut selection, &evaluation)?;
    let inputs = Arc::new(selection.finish()?);
    let digest = digest.with(inputs.content).with_json(&evaluation);
    Ok(Listing { files, jsonnet: Some((evaluation, inputs)), digest, skipped })
}

fn manifest_files(
    tree: &Tree,
    folder: &Found,
    options: &ApplicationSourceDirectory,
) -> Result<(Vec<Found>, Vec<String>)> {
    let glob = |field: &str, pattern: &str| {
        let glob = (!pattern.is_empty()).then(|| Glob::new(pattern)).transpose();
        glob.map_err(|error| SourceError::Invalid(format!("directory.{field}: {error}")))
    };
    let (include, exclude) =
        (glob("include", &options.include)?, glob("exclude", &options.exclude)?);
    let (mut files, mut skipped) = (Vec::new(), Vec::new());
    folder.walk(&mut |found| {
        let name = found.path[folder.path.len()..].trim_start_matches('/');
        let wanted = !found.node.is_folder()
            && matches!(&*extension(name).to_lowercase(), "yaml" | "yml" | "json" | "jsonnet")
            && include.as_ref().is_none_or(|glob| glob.matches(name))
            && !exclude.as_ref().is_some_and(|glob| glob.matches(name));
        if wanted && extension(name).contains(char::is_uppercase) {
            skipped.push(found.path.clone());
        } else if wanted {
            let dangling =
                || SourceError::file(&found.path, "it is a link to a file that does not exist");
            let target = tree.find(&found.path)?.ok_or_else(dangling)?;
            files.extend(
                (!target.node.is_folder()).then(|| Found { path: found.path.clone(), ..target }),
            );
        }
        Ok(options.recurse)
    })?;
    Ok((files, skipped))
}

fn extension(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// The value of each Jsonnet file.
async fn evaluate(context: &Context<'_>, listing: &Listing) -> Result<BTreeMap<String, Value>> {
    let Some((evaluation, inputs)) = listing.jsonnet.clone() else { return Ok(BTreeMap::new()) };
    let files = evaluation.files.clone();
    let job =
        Job { tool: Tool::Jsonnet(evaluation), folder: MAIN.into(), environment: BTreeMap::new() };
    let workspace = Workspace::of(Mount { at: MAIN.into(), tree: context.tree().clone(), inputs });
    let output = context.run(&context.renders().runner, job, workspace).await?;

    context
        .read(move || match yaml::read_documents(&output).map(|mut all| all.pop()) {
            Ok(Some(Value::Array(values))) if values.len() == files.len() => {
                Ok(files.into_iter().zip(values).collect())
            }
            Ok(_) => Err(SourceError::tool("jsonnet", "its output is incomplete")),
            Err(error) => Err(SourceError::tool("jsonnet", error)),
        })
        .await
}

fn collect(
    listing: &Listing,
    mut evaluated: BTreeMap<String, Value>,
    limit: usize,
) -> Result<Manifests> {
    let (mut collector, mut aliases, mut size) = (Collector::default(), AliasBudget::default(), 0);
    for path in listing.skipped.iter().take(5) {
        collector.warn(format!("{path} is skipped: its extension must be in lower case"));
    }

    for file in &listing.files {
        match evaluated.remove(&file.path) {
            Some(Value::Array(objects)) => collector.add(&file.path, objects)?,
            Some(object) => collector.add(&file.path, vec![object])?,
            None => {
                let bytes = file.read(limit)?;
                size += bytes.len();
                if size > limit {
                    return Err(too_large("the sum of the source's manifests", limit));
                }
                add_file(&mut collector, &mut aliases, &file.path, &bytes)?;
            }
        }
    }

    Ok(collector.finish())
}

/// A YAML file that is no manifest, such as a CI workflow, is passed over even if it is broken.
fn add_file(
    collector: &mut Collector,
    aliases: &mut AliasBudget,
    path: &str,
    bytes: &[u8],
) -> Result<()> {
    let text = yaml::decode(bytes)
        .unwrap_or_else(|_| String::from_utf8_lossy(bytes).replace('\0', "").into());
    if text.contains(SKIP_MARK) {
        return Ok(());
    }

    let mut has_objects = false;
    let added = aliases
        .read_documents(bytes)
        .map_err(|error| SourceError::file(path, error))
        .and_then(|documents| {
            has_objects = documents.iter().any(|document| document["kind"].is_string());
            if extension(path) == "json" && documents.len() != 1 {
                return Err(SourceError::file(path, "a JSON file must hold exactly one object"));
            }
            collector.add(path, documents)
        });

    let matters = has_objects || extension(path) == "json" || looks_like_a_manifest(&text);
    if matters { added } else { Ok(()) }
}

/// Passing over a damaged manifest would prune its objects, so this errs towards yes.
fn looks_like_a_manifest(text: &str) -> bool {
    let text = text.replace(['"', '\''], "").replace(" :", ":");
    let starts_a_line =
        |key| text.split(['\n', '\r', '\u{feff}']).any(|line: &str| line.starts_with(key));
    let keys = ["apiVersion:", "kind:", "metadata:"];
    keys.iter().all(|key| text.contains(key))
        || starts_a_line("apiVersion:") && (starts_a_line("kind:") || starts_a_line("metadata:"))
}
