//! Dependencies that are not vendored. They are fetched here, so that Helm needs no credentials.

use std::sync::Arc;

use argosy_model::{Config, Repository};
use serde_json::Value;

use super::chart::Root;
use crate::SourceError;
use crate::access::Access;
use crate::address::printable;
use crate::error::Result;
use crate::fetch::Checkout;
use crate::registry::WantedChart;
use crate::render::context::Context;
use crate::render::overrides::read_map;
use crate::tools::{MAIN, Workspace};
use crate::tree::{Found, Tree, path};
use argosy_model::version::{self, Range};

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Dependency {
    name: String,
    /// The locked version, or else the range that the chart asks for.
    version: String,
    repository: String,
    /// Where in the workspace it goes.
    folder: String,
}

/// Links the `file://` dependencies into `charts/`, and returns those that must be fetched.
pub(super) fn link_local(
    root: &mut Root,
    chart: &Found,
    workspace: &mut Workspace,
) -> Result<Vec<Dependency>> {
    let (declared, charts) = declared(root.tree, &chart.path)?;
    let vendored = vendored(root.tree, &charts)?;
    let mut missing = Vec::new();
    for dependency in declared {
        if dependency.repository.is_empty()
            || vendored.contains(&dependency.name)
            || missing.contains(&dependency)
        {
            continue;
        }
        let Some(reference) = dependency.repository.strip_prefix("file://") else {
            missing.push(dependency);
            continue;
        };
        let path = path::join(&chart.path, reference)?;
        let found = root.selection.add(&path)?.ok_or(SourceError::NotFound { path })?;
        check_local(root.tree, &found, &dependency)?;
        let target = path::child(MAIN, &found.path);
        if !workspace.links.values().any(|linked| *linked == target) {
            workspace
                .links
                .insert(format!("{}/linked-{}", dependency.folder, workspace.links.len()), target);
        }
    }

    Ok(missing)
}

/// The chart's dependencies, and the path of its `charts` folder.
fn declared(tree: &Tree, chart: &str) -> Result<(Vec<Dependency>, String)> {
    let list = |names: [&str; 2]| {
        for name in names {
            let Some(file) = tree.file(&path::child(chart, name))? else { continue };
            if let Value::Array(list) = read_map(&file)?["dependencies"].take() {
                return Ok(list);
            }
        }
        Ok::<_, SourceError>(Vec::new())
    };

    let charts = path::child(chart, "charts");
    let charts = tree.find(&charts)?.map_or(charts, |found| found.path);
    let locked = list(["Chart.lock", "requirements.lock"])?;
    let dependency = |entry: &Value| {
        let (name, repository, wanted) =
            (text(entry, "name"), text(entry, "repository"), text(entry, "version"));
        let pins =
            locked.iter().filter(|pin| text(pin, "name") == name).map(|pin| text(pin, "version"));
        let version = pins.into_iter().find(|pin| satisfies(pin, &wanted)).unwrap_or(wanted);
        Dependency { name, version, repository, folder: path::child(MAIN, &charts) }
    };

    let declared = list(["Chart.yaml", "requirements.yaml"])?.iter().map(dependency).collect();
    Ok((declared, charts))
}

fn text(entry: &Value, field: &str) -> String {
    match &entry[field] {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

fn satisfies(given: &str, wanted: &str) -> bool {
    let within = version::parse(given)
        .zip(Range::parse(wanted))
        .is_some_and(|(given, range)| range.contains(&given));
    within || wanted.is_empty()
}

/// The names of the charts in `charts/`. An archive's is that of its file, less the version.
fn vendored(tree: &Tree, charts: &str) -> Result<Vec<String>> {
    let Some(folder) = tree.find(charts)?.filter(|found| found.node.is_folder()) else {
        return Ok(Vec::new());
    };

    let mut names = Vec::new();
    for entry in folder.children()? {
        if let Some(stem) = entry.name().strip_suffix(".tgz") {
            let cuts = stem.match_indices('-').map(|(at, _)| (&stem[..at], &stem[at + 1..]));
            let mut splits =
                cuts.filter(|(_, rest)| rest.contains('.') && version::parse(rest).is_some());
            names.push(splits.next_back().map_or(stem, |(name, _)| name).into());
        } else if let Some(file) = tree.file(&path::child(&entry.path, "Chart.yaml"))? {
            names.push(text(&read_map(&file)?, "name"));
        }
    }

    Ok(names)
}

/// Helm would quietly ignore the alias and condition of a chart whose version does not fit.
fn check_local(tree: &Tree, folder: &Found, dependency: &Dependency) -> Result<()> {
    let file = tree.require(&path::child(&folder.path, "Chart.yaml"))?;
    let given = text(&read_map(&file)?, "version");
    if satisfies(&given, &dependency.version) {
        return Ok(());
    }

    let Dependency { name, version, .. } = dependency;
    Err(SourceError::file(
        file.path,
        format!("version {given} does not satisfy dependency {name} {version}"),
    ))
}

impl Dependency {
    /// Its scheme is one that only a plugin of Helm's knows, such as `gs` or `s3`.
    fn needs_downloader(&self) -> bool {
        let scheme = self.repository.split_once("://").map(|(scheme, _)| scheme.to_lowercase());
        scheme.is_some_and(|scheme| !["http", "https", "oci"].contains(&scheme.as_str()))
    }

    fn pull_arguments(&self) -> Vec<String> {
        let Self { name, version, repository, .. } = self;
        let flags = [format!("--repo={repository}"), format!("--version={version}")];
        ["pull", "--destination=charts"]
            .map(String::from)
            .into_iter()
            .chain(flags)
            .chain(["--".into(), name.clone()])
            .collect()
    }
}

/// What Helm must pull itself before it renders.
#[derive(Default)]
pub(super) struct Pulls {
    pub commands: Vec<Vec<String>>,
    /// One of them asks for a range, so the render expires.
    pub volatile: bool,
}

pub(super) async fn fetch(
    context: &Context<'_>,
    missing: &[Dependency],
    passes_credentials: bool,
    workspace: &mut Workspace,
) -> Result<Pulls> {
    let (pulled, missing): (Vec<_>, Vec<_>) = missing.iter().partition(|it| it.needs_downloader());
    let mut pulls = Pulls::default();
    for dependency in pulled {
        // The plugin has the renderer's own credentials, which cannot be withheld.
        if let Some(project) =
            context.request.project.filter(|it| !it.permits_repo(&dependency.repository))
        {
            let (project, url) = (project.metadata.name.clone(), printable(&dependency.repository));
            return Err(SourceError::NotPermitted { project, url });
        }
        workspace.files.insert(format!("{}/.keep", dependency.folder), Vec::new());
        pulls.commands.push(dependency.pull_arguments());
        pulls.volatile |=
            dependency.version.is_empty() || Range::of_chart(&dependency.version).is_some();
    }

    let fetches = missing
        .iter()
        .map(|dependency| Box::pin(fetch_one(context, dependency, passes_credentials)));
    for (dependency, chart) in missing.iter().zip(futures::future::join_all(fetches).await) {
        let at = format!("{}/fetched-{}.tgz", dependency.folder, workspace.packages.len());
        workspace.packages.push(context.whole(&at, &chart?.tree).await?);
    }
    Ok(pulls)
}

/// A repository that the project does not permit is asked without credentials, so a public
/// dependency needs no entry in `sourceRepos` and a private one stays closed.
async fn fetch_one(
    context: &Context<'_>,
    dependency: &Dependency,
    passes_credentials: bool,
) -> Result<Checkout> {
    let fetcher = context.fetcher;
    let url = address(&fetcher.config, &dependency.repository)?;
    let refusing = context.request.project.filter(|project| {
        !project.permits_repo(url) && !project.permits_repo(url.trim_start_matches("oci://"))
    });
    let access = match refusing {
        None => fetcher.access(url)?,
        Some(_) => Arc::new(Access::new(&Repository::anonymous(url), &fetcher.config)?),
    };
    let wanted =
        WantedChart { name: &dependency.name, version: &dependency.version, passes_credentials };
    let chart = fetcher.shared.registries.chart(&access, wanted, &fetcher.config, fetcher.ages);

    chart.await.map_err(|error| match refusing {
        Some(project) if fetcher.access(url).is_ok_and(|own| own.repository.has_credentials()) => {
            SourceError::NotPermitted {
                project: project.metadata.name.clone(),
                url: printable(url),
            }
        }
        _ => error,
    })
}

/// `@name` and `alias:name` stand for the repository Secret of that name.
fn address<'a>(config: &'a Config, repository: &'a str) -> Result<&'a str> {
    let Some(name) = repository.strip_prefix('@').or_else(|| repository.strip_prefix("alias:"))
    else {
        return Ok(repository);
    };

    let known = config.repositories().iter().find(|known| known.name == name);
    let unknown = || {
        SourceError::Invalid(format!(
            "dependency repository {repository}: no repository has that name"
        ))
    };
    known.map(|known| known.url.as_str()).ok_or_else(unknown)
}
