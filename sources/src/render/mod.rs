//! From an Application's sources to manifests: pick the tool, work out what it reads, and ask the
//! cache before the tool.

mod content;
mod context;
mod directory;
mod environment;
mod glob;
mod helm;
mod imports;
mod kustomize;
mod overrides;
mod plugins;
mod renders;
mod request;

use argosy_model::ApplicationSource;
use argosy_model::sync::{ContentId, Revision};
use futures::future::join_all;
pub(crate) use renders::Renders;
pub use request::{Capabilities, RenderRequest, Rendered, RenderedSource, SourceType};
use serde_json::Value;

use self::content::Output;
use self::context::Context;
use self::plugins::Installed;
use crate::address::printable;
use crate::error::Result;
use crate::fetch::{Checkout, Fetcher};
use crate::limits::{APPLICATION_BYTES, too_large};
use crate::{Manifests, SourceError};

enum Choice {
    Directory,
    Helm,
    Kustomize,
    Plugin(std::sync::Arc<Installed>),
}

pub(crate) async fn application(
    fetcher: &Fetcher<'_>,
    request: &RenderRequest<'_>,
) -> Result<Rendered> {
    let checkouts = fetch_all(fetcher, request).await?;
    let renders = (0..checkouts.len()).map(|index| source(fetcher, request, &checkouts, index));
    let sources = attribute(join_all(renders).await)?;

    if sources.iter().map(|source| source.manifests.length).sum::<usize>() > APPLICATION_BYTES {
        return Err(too_large("the sum of the Application's manifests", APPLICATION_BYTES));
    }
    Ok(Rendered { sources })
}

pub(crate) async fn plugin_parameters(
    fetcher: &Fetcher<'_>,
    request: &RenderRequest<'_>,
) -> Result<Vec<Vec<Value>>> {
    let checkouts = &fetch_all(fetcher, request).await?;
    let announce = |index| async move {
        let Some(context) = Context::new(fetcher, request, checkouts, index)? else {
            return Ok(Vec::new());
        };
        match choose(&context).await? {
            Choice::Plugin(plugin) => plugins::parameters(&context, &plugin).await,
            _ => Ok(Vec::new()),
        }
    };
    attribute(join_all((0..checkouts.len()).map(announce)).await)
}

async fn fetch_all(fetcher: &Fetcher<'_>, request: &RenderRequest<'_>) -> Result<Vec<Checkout>> {
    if request.sources.is_empty() {
        return Err(SourceError::Invalid("the Application has no source".into()));
    }
    let sources = request.sources.iter().enumerate();
    attribute(join_all(sources.map(|(index, source)| fetch(fetcher, request, index, source))).await)
}

async fn fetch(
    fetcher: &Fetcher<'_>,
    request: &RenderRequest<'_>,
    index: usize,
    source: &ApplicationSource,
) -> Result<Checkout> {
    check_reference(request.sources, source)?;
    if let Some(project) = request.project.filter(|project| !project.permits_source(source)) {
        let (project, url) = (project.metadata.name.clone(), printable(&source.repo_url));
        return Err(SourceError::NotPermitted { project, url });
    }

    let at_revision = request.revisions.get(index).filter(|revision| !revision.is_empty());
    let checkout = fetcher.source(source, at_revision.unwrap_or(&source.target_revision)).await?;
    if let Some(project) = request.project {
        fetcher.verify(&checkout, &source.target_revision, project).await?;
    }
    Ok(checkout)
}

fn check_reference(all: &[ApplicationSource], source: &ApplicationSource) -> Result<()> {
    let name = &source.r#ref;
    let fault = if name.is_empty() {
        return Ok(());
    } else if !source.chart.is_empty() {
        "cannot be set on a source with `chart`"
    } else if !name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-')) {
        "may hold only letters, digits, `_` and `-`"
    } else if all.iter().filter(|other| other.r#ref == *name).count() > 1 {
        "is used by more than one source"
    } else {
        return Ok(());
    };
    Err(SourceError::Invalid(format!("ref {name:?} {fault}")))
}

/// All results, or the first error with its source's position.
fn attribute<T>(results: Vec<Result<T>>) -> Result<Vec<T>> {
    let count = results.len();
    let place = |index: usize, cause| match count {
        1 => cause,
        _ => SourceError::InSource { position: index + 1, count, cause: Box::new(cause) },
    };
    let results = results.into_iter().enumerate();
    results.map(|(index, result)| result.map_err(|cause| place(index, cause))).collect()
}

async fn source(
    fetcher: &Fetcher<'_>,
    request: &RenderRequest<'_>,
    checkouts: &[Checkout],
    index: usize,
) -> Result<RenderedSource> {
    let revision = Revision::new(&checkouts[index].revision);
    let Some(context) = Context::new(fetcher, request, checkouts, index)? else {
        let manifests = Manifests::new(&[]).into();
        return Ok(RenderedSource {
            revision,
            content: ContentId::of("only lends its files"),
            source_type: SourceType::Directory,
            manifests,
            warnings: vec![],
        });
    };

    let mut warnings = Vec::new();
    let (source_type, Output { manifests, inputs }) = match choose(&context).await? {
        Choice::Directory => (SourceType::Directory, Box::pin(directory::render(&context)).await?),
        Choice::Helm => (SourceType::Helm, Box::pin(helm::render(&context)).await?),
        Choice::Kustomize => (SourceType::Kustomize, Box::pin(kustomize::render(&context)).await?),
        Choice::Plugin(plugin) => {
            warnings.extend(plugin.warning());
            (SourceType::Plugin, Box::pin(plugins::render(&context, &plugin)).await?)
        }
    };
    warnings.extend_from_slice(&manifests.warnings);

    Ok(RenderedSource {
        revision,
        content: context.content_id(inputs),
        source_type,
        manifests,
        warnings,
    })
}

/// What the source names, else a plugin that claims it, else what its files suggest.
async fn choose(context: &Context<'_>) -> Result<Choice> {
    let enabled = |key| context.fetcher.config.switch(key, true);
    let (helm, kustomize) = (enabled("helm.enable")?, enabled("kustomize.enable")?);

    match named_tool(&context.source)? {
        Some(SourceType::Helm) if helm => return Ok(Choice::Helm),
        Some(SourceType::Kustomize) if kustomize => return Ok(Choice::Kustomize),
        Some(SourceType::Plugin) => return plugins::required(context).await.map(Choice::Plugin),
        Some(_) => return Ok(Choice::Directory),
        None => {}
    }
    Ok(if let Some(plugin) = plugins::discover(context).await? {
        Choice::Plugin(plugin)
    } else if kustomize && kustomize::is_kustomization(&context.folder)? {
        Choice::Kustomize
    } else if helm && context.folder.node.child("Chart.yaml")?.is_some() {
        Choice::Helm
    } else {
        Choice::Directory
    })
}

/// An empty section names nothing, except that `plugin: {}` asks for discovery.
fn named_tool(source: &ApplicationSource) -> Result<Option<SourceType>> {
    fn filled<T: Default + PartialEq>(section: Option<&T>) -> bool {
        section.is_some_and(|section| *section != T::default())
    }

    let sections = [
        (SourceType::Helm, filled(source.helm.as_deref())),
        (SourceType::Kustomize, filled(source.kustomize.as_deref())),
        (SourceType::Directory, filled(source.directory.as_deref())),
        (SourceType::Plugin, source.plugin.is_some()),
    ];

    let mut named = sections.into_iter().filter_map(|(tool, named)| named.then_some(tool));
    match (named.next(), named.next()) {
        (Some(one), Some(other)) => Err(SourceError::Invalid(format!(
            "the source has settings for more than one tool: {} and {}",
            one.as_str(),
            other.as_str()
        ))),
        (tool, _) => Ok(tool),
    }
}
