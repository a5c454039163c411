//! Value files and file parameters: in the chart's repository, in another source, or at a URL.

use argosy_model::ApplicationSourceHelm;
use serde::Serialize;

use super::chart::Root;
use crate::SourceError;
use crate::address::printable;
use crate::error::Result;
use crate::render::context::Context;
use crate::render::glob;
use crate::tools::MAIN;
use crate::tree::path;

#[derive(Serialize)]
pub(super) struct Wanted {
    files: Vec<Location>,
    parameters: Vec<(String, Location)>,
    ignore_missing: bool,
}

#[derive(Serialize)]
enum Location {
    /// A path from the chart's folder, or with a leading `/` from the root of that repository.
    File {
        root: String,
        path: String,
    },
    Url(String),
}

pub(super) struct Values {
    pub flags: Vec<String>,
    /// Whether Helm fetches any of them itself.
    pub volatile: bool,
}

pub(super) fn folder_of(reference: &str) -> String {
    format!("ref-{reference}")
}

pub(super) fn wanted(context: &Context, helm: &ApplicationSourceHelm) -> Result<Wanted> {
    let parameters = helm.file_parameters.iter().map(|parameter| {
        // These would end the name, and let the rest name any file.
        if parameter.name.contains(['=', ',']) || parameter.name.ends_with('\\') {
            return Err(SourceError::Invalid(format!(
                "{:?} is not a file parameter's name",
                parameter.name
            )));
        }
        Ok((parameter.name.clone(), locate(context, &parameter.path)?))
    });

    Ok(Wanted {
        files: helm.value_files.iter().map(|file| locate(context, file)).collect::<Result<_>>()?,
        parameters: parameters.collect::<Result<_>>()?,
        ignore_missing: helm.ignore_missing_value_files,
    })
}

fn locate(context: &Context, text: &str) -> Result<Location> {
    if let Some((name, rest)) = text.strip_prefix('$').and_then(|text| text.split_once('/')) {
        if context.request.sources.iter().any(|source| source.r#ref == name && !name.is_empty()) {
            return Ok(Location::File {
                root: folder_of(name),
                path: format!("/{}", context.substitute(rest)),
            });
        }
        if !["$", "{", "ARGOCD_", "KUBE_"].iter().any(|start| name.starts_with(start)) {
            return Err(SourceError::Invalid(format!("{text}: no source has `ref: {name}`")));
        }
    }

    let text = context.substitute(text);
    let Some((scheme, _)) = text.split_once("://") else {
        return Ok(Location::File { root: MAIN.into(), path: text });
    };

    let allowed = context.fetcher.config.setting("helm.valuesFileSchemes").unwrap_or("http,https");
    // Helm reads what it has no fetcher for as a local path.
    if scheme == "file"
        || scheme.is_empty()
        || !allowed.split(',').any(|each| each.trim() == scheme)
    {
        let url = printable(&text);
        return Err(SourceError::Invalid(format!(
            "{url}: helm.valuesFileSchemes does not allow this scheme"
        )));
    }

    Ok(Location::Url(text))
}

impl Wanted {
    fn urls(&self) -> impl Iterator<Item = &str> {
        let all = self.files.iter().chain(self.parameters.iter().map(|(_, location)| location));
        all.filter_map(
            |location| if let Location::Url(url) = location { Some(&**url) } else { None },
        )
    }

    /// A Helm plugin's scheme, such as `secrets://`, may name any file of the repository.
    pub fn needs_whole_tree(&self) -> bool {
        self.urls().any(|url| !url.starts_with("http://") && !url.starts_with("https://"))
    }
}

pub(super) fn select(roots: &mut [Root], chart: &str, wanted: &Wanted) -> Result<Values> {
    let mut finder = Finder { roots, chart };
    let files = finder.value_files(wanted)?;
    let mut flags: Vec<_> = files.iter().map(|file| values_flag(file)).collect();
    for (name, location) in &wanted.parameters {
        let file = finder.one(location)?.ok_or_else(|| location.missing())?;
        flags.push(format!("--set-file={name}={}", file.replace('\\', r"\\").replace(',', r"\,")));
    }
    Ok(Values { flags, volatile: wanted.urls().next().is_some() })
}

/// Helm reads this flag as a line of CSV.
pub(super) fn values_flag(file: &str) -> String {
    format!("--values=\"{}\"", file.replace('"', "\"\""))
}

impl Location {
    fn is_pattern(&self) -> bool {
        matches!(self, Self::File { path, .. } if glob::is_pattern(path))
    }

    fn missing(&self) -> SourceError {
        let (Self::File { path, .. } | Self::Url(path)) = self;
        if self.is_pattern() {
            return SourceError::Invalid(format!("values file glob {path:?} matched no files"));
        }
        SourceError::NotFound { path: path.clone() }
    }
}

/// Selects files, and gives their paths as Helm must be told them.
struct Finder<'a, 't> {
    roots: &'a mut [Root<'t>],
    chart: &'a str,
}

impl Finder<'_, '_> {
    /// A pattern leaves out what an earlier pattern matched, and what is listed by name anywhere.
    fn value_files(&mut self, wanted: &Wanted) -> Result<Vec<String>> {
        let mut named = Vec::new();
        for location in wanted.files.iter().filter(|location| !location.is_pattern()) {
            named.extend(self.one(location)?);
        }

        let mut files = Vec::new();
        for location in &wanted.files {
            let mut found = if location.is_pattern() {
                self.many(location)?
            } else {
                Vec::from_iter(self.one(location)?)
            };
            if found.is_empty() && !wanted.ignore_missing {
                return Err(location.missing());
            }
            found.retain(|file| {
                !(files.contains(file) || location.is_pattern() && named.contains(file))
            });
            files.append(&mut found);
        }

        Ok(files)
    }

    fn one(&mut self, location: &Location) -> Result<Option<String>> {
        match location {
            Location::Url(url) => Ok(Some(url.clone())),
            Location::File { root, path } => self.take(root, &path::join_rooted(self.chart, path)?),
        }
    }

    fn many(&mut self, location: &Location) -> Result<Vec<String>> {
        let Location::File { root, path } = location else { return Ok(Vec::new()) };
        let Some(tree) = self.roots.iter().find(|each| each.at == *root).map(|root| root.tree)
        else {
            return Ok(Vec::new());
        };

        let folder = if path.starts_with('/') { "" } else { self.chart };
        let matched =
            glob::expand(tree, folder, path)?.into_iter().filter(|found| !found.node.is_folder());
        matched.filter_map(|found| self.take(root, &found.path).transpose()).collect()
    }

    fn take(&mut self, root: &str, path: &str) -> Result<Option<String>> {
        let Some(root) = self.roots.iter_mut().find(|each| each.at == root) else {
            return Ok(None);
        };
        let Some(found) = root.tree.find(path)? else { return Ok(None) };
        if found.node.is_folder() {
            return Err(SourceError::file(path, "it is a folder, not a file of values"));
        }

        root.selection.add(&found.path)?;
        Ok(Some(path::relative(
            &path::child(MAIN, self.chart),
            &path::child(&root.at, &found.path),
        )))
    }
}
