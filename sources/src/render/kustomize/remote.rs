//! Bases in other Git repositories. They are fetched here and laid beside the source, so Kustomize
//! needs no credentials and they are cached by content like any other input.

use std::collections::BTreeMap;
use std::sync::Arc;

use argosy_model::{ApplicationSourceKustomize, Repository};
use serde_json::Value;

use super::references::{Overlay, RESOURCE_LISTS, Traits};
use super::{scan, serialized};
use crate::SourceError;
use crate::access::Access;
use crate::error::Result;
use crate::fetch::Checkout;
use crate::limits::REMOTE_BASES;
use crate::render::context::Context;
use crate::tools::{MAIN, Mount, Workspace};
use crate::tree::path;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Base {
    url: String,
    path: String,
    revision: String,
}

impl Base {
    /// `None` for a local path, and for the URL of a single file.
    pub fn parse(reference: &str) -> Option<Self> {
        let (address, query) = reference.split_once('?').unwrap_or((reference, ""));
        let pairs = || url::form_urlencoded::parse(query.as_bytes());
        let revision =
            ["ref", "version"].iter().find_map(|key| pairs().find(|(name, _)| name == key));
        let (server, rest) = split_server(address.trim_start_matches("git::"))?;
        let is_file = [".yaml", ".yml", ".json"].iter().any(|extension| rest.ends_with(extension));
        let is_download = rest.contains("/releases/") || rest.contains("/raw/");
        let marked = split_at_mark(rest);
        let is_git = revision.is_some()
            || !server.starts_with("http")
            || server.ends_with("//github.com/") && !is_download;

        if reference.contains('\n')
            || is_file && server.starts_with("http")
            || marked.is_none() && !is_git
        {
            return None;
        }

        let (repository, path) = marked.unwrap_or_else(|| split_after(rest, 2));
        Some(Self {
            url: format!("{server}{repository}"),
            path: path.trim_matches('/').into(),
            revision: revision.map(|(_, revision)| revision.into()).unwrap_or_default(),
        })
    }
}

/// The part up to and with the separator after the host, and the rest.
fn split_server(address: &str) -> Option<(String, &str)> {
    if let Some(rest) =
        address.strip_prefix("github.com/").or_else(|| address.strip_prefix("github.com:"))
    {
        return Some(("https://github.com/".into(), rest));
    }

    let end = match address.split_once("://") {
        Some(("http" | "https" | "ssh", rest)) => address.len() - rest.len() + rest.find('/')?,
        Some(_) => return None,
        None => address
            .find([':', '/'])
            .filter(|end| address[..*end].contains('@') && address[*end..].starts_with(':'))?,
    };
    Some((address[..=end].into(), &address[end + 1..]))
}

fn split_at_mark(rest: &str) -> Option<(&str, &str)> {
    if let Some((before, _)) = rest.split_once("_git/") {
        return Some(split_after(rest, before.matches('/').count() + 2));
    }

    let suffixed = || {
        rest.find(".git/")
            .or(rest.strip_suffix(".git").map(str::len))
            .map(|at| rest.split_at(at + 4))
    };
    rest.split_once("//").or_else(suffixed)
}

fn split_after(path: &str, names: usize) -> (&str, &str) {
    path.split_at(path.match_indices('/').nth(names - 1).map_or(path.len(), |(at, _)| at))
}

pub(super) struct Assembly {
    pub workspace: Workspace,
    pub traits: Traits,
}

/// Lays out `own` with all remote bases that it reaches.
pub(super) async fn assemble(context: &Context<'_>, own: Arc<Overlay>) -> Result<Assembly> {
    let mut assembly = Assembly { workspace: Workspace::default(), traits: Traits::default() };
    let mut placed = BTreeMap::new();
    let mut pending = vec![(MAIN.to_owned(), own)];
    while let Some((at, overlay)) = pending.pop() {
        for (file, document) in &overlay.rewritten {
            let (file, mut document) = (path::child(&at, file), document.clone());
            for entry in entries(&mut document) {
                let Some(base) = entry.as_str().and_then(Base::parse) else { continue };
                if !placed.contains_key(&base) {
                    let at = format!("remote-{}", placed.len());
                    let (folder, overlay) = Box::pin(open(context, &base, placed.len())).await?;
                    placed.insert(base.clone(), path::child(&at, &folder));
                    pending.push((at, overlay));
                }
                *entry = path::relative(path::parent(&file), &placed[&base]).into();
            }
            assembly.workspace.files.insert(file, serialized(&document));
        }
        assembly.traits.add(overlay.traits);
        assembly.workspace.mounts.push(Mount {
            at,
            tree: overlay.tree.clone(),
            inputs: overlay.inputs.clone(),
        });
    }

    Ok(assembly)
}

fn entries(document: &mut Value) -> Vec<&mut Value> {
    let fields = document.as_object_mut().into_iter().flatten();
    let lists = fields.filter(|(name, _)| RESOURCE_LISTS.contains(&&*name.to_lowercase()));
    lists.filter_map(|(_, list)| list.as_array_mut()).flatten().collect()
}

async fn open(
    context: &Context<'_>,
    base: &Base,
    earlier: usize,
) -> Result<(String, Arc<Overlay>)> {
    if earlier >= REMOTE_BASES {
        return Err(SourceError::Limit(format!(
            "the source has more than {REMOTE_BASES} remote bases"
        )));
    }

    let tree = fetch(context, base).await?.tree;
    let blame = |error| match error {
        SourceError::NotFound { .. } | SourceError::Outside { .. } | SourceError::File { .. } => {
            SourceError::file(crate::address::printable(&base.url), error)
        }
        other => other,
    };

    let folder =
        path::join("", &base.path).and_then(|path| tree.require(&path)).map_err(blame)?.path;
    let overlay = scan(context, &tree, &folder, &ApplicationSourceKustomize::default())
        .await
        .map_err(blame)?;
    Ok((folder, overlay))
}

async fn fetch(context: &Context<'_>, base: &Base) -> Result<Checkout> {
    let fetcher = context.fetcher;
    let local =
        fetcher.local.named(&base.url).and_then(|_| fetcher.local.at(&base.url, &base.revision));
    if let Some(local) = local {
        return Ok(local);
    }

    let access = match &context.checkout.git {
        Some(own) => own.access.lend_to(&base.url, &fetcher.config)?,
        None => Arc::new(Access::new(&Repository::anonymous(&base.url), &fetcher.config)?),
    };
    fetcher
        .shared
        .git
        .checkout(&access, &base.revision, fetcher.ages.expiring.values, &fetcher.config)
        .await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remote_bases_are_told_from_paths_and_files() {
        for (reference, expected) in [
            ("https://h/a/b/c//x/y?ref=v1&timeout=9", "https://h/a/b/c x/y v1"),
            ("https://h:81/a/b.git/x?version=v2", "https://h:81/a/b.git x v2"),
            ("github.com/a/b/x/y?ref=r%2F1", "https://github.com/a/b x/y r/1"),
            ("git::https://github.com/a/b", "https://github.com/a/b  "),
            ("git@h:a/b.git/x", "git@h:a/b.git x "),
            ("ssh://git@h:22/a/b/x", "ssh://git@h:22/a/b x "),
            ("https://h/o/p/_git/r/x", "https://h/o/p/_git/r x "),
            ("https://github.com/a/b/releases/download/v1/all.yaml", "none"),
            ("https://h/install", "none"),
            ("file:///srv/a//b", "none"),
            ("../base", "none"),
            ("user@host/file.yaml", "none"),
        ] {
            let parsed =
                Base::parse(reference).map(|base| [base.url, base.path, base.revision].join(" "));
            assert_eq!(parsed.as_deref().unwrap_or("none"), expected);
        }
    }
}
