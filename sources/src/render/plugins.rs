//! Finding the config management plugin for a source, and rendering with it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::content::Output;
use super::context::Context;
use super::renders::{Scan, Slot};
use super::{SourceType, glob};
use crate::SourceError;
use crate::cache::{Disk, Freshness, Key, Memo};
use crate::error::Result;
use crate::limits::MB;
use crate::tools::{Job, MAIN, Plugin, PluginCommand, Rule, Runner, Tool, Toolbox, Workspace};

/// How soon a sidecar that starts late is noticed.
const LISTED_FOR: Duration = Duration::from_secs(5);

pub(super) struct Plugins {
    folder: Option<PathBuf>,
    toolbox: Toolbox,
    disk: Arc<Disk>,
    installed: Memo<PluginList>,
    claims: Memo<bool>,
}

pub(super) struct Installed {
    plugin: Plugin,
    version: String,
    runner: Runner,
}

type PluginList = Arc<[(String, Result<Arc<Installed>>)]>;

struct Claim(bool);

impl Scan for Claim {}

impl Plugins {
    pub fn new(folder: Option<PathBuf>, toolbox: Toolbox, disk: Arc<Disk>) -> Self {
        Self {
            folder,
            toolbox,
            disk,
            installed: Memo::new(MB, |_| 0),
            claims: Memo::new(MB, |_| 0),
        }
    }

    /// By name. One that does not answer is named after its file.
    pub async fn all(&self) -> Result<PluginList> {
        let Some(folder) = &self.folder else { return Ok(Arc::default()) };
        let recent = Instant::now().checked_sub(LISTED_FOR);
        let list = || async {
            let entries = match std::fs::read_dir(folder) {
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                    return Ok(Arc::default());
                }
                entries => entries.map_err(|error| SourceError::file(folder.display(), error))?,
            };
            let files = entries.flatten().map(|entry| self.open(entry.path()));
            let mut all: Vec<_> =
                futures::future::join_all(files).await.into_iter().flatten().collect();
            all.sort_by(|(a, _), (b, _)| a.cmp(b));
            Ok(all.into())
        };
        self.installed.get(Key([0; 32]), Freshness { values: recent, failures: recent }, list).await
    }

    async fn open(&self, file: PathBuf) -> Option<(String, Result<Arc<Installed>>)> {
        let runner = match file.extension()?.to_str()? {
            "sock" => Ok(Runner::Sidecar { socket: file.clone(), timeout: self.toolbox.timeout }),
            "yaml" | "yml" => self.child_runner(&file),
            _ => return None,
        };
        let described = async { Ok((runner.clone()?.describe().await?, runner?)) };

        match described.await {
            Ok((description, runner)) => {
                let (plugin, version) = (description.plugin?, description.version);
                Some((plugin.name(), Ok(Arc::new(Installed { plugin, version, runner }))))
            }
            Err(error) => Some((file.file_stem()?.to_string_lossy().into(), Err(error))),
        }
    }

    fn child_runner(&self, file: &Path) -> Result<Runner> {
        let toolbox = Toolbox { plugin: Some(Plugin::load(file)?), ..self.toolbox.clone() };
        Ok(Runner::Here(Arc::new(toolbox), self.disk.clone()))
    }
}

impl Installed {
    pub fn warning(&self) -> Option<String> {
        self.plugin.spec.provide_git_creds.then(|| {
            format!(
                "plugin {} sets provideGitCreds, but plugins get no credentials",
                self.plugin.name()
            )
        })
    }

    /// Plugins may read anything, so they are keyed by the whole tree and, through the build
    /// environment, by the commit and the Application.
    fn job(&self, context: &Context, step: PluginCommand) -> (Job, Key) {
        let job = Job {
            tool: Tool::Plugin(step),
            folder: context.working_folder(),
            environment: environment(context),
        };
        let key = context.tree().identity.with(&self.version).with_json(&job);
        (job, key)
    }

    async fn run(&self, context: &Context<'_>, job: Job) -> Result<Vec<u8>> {
        context.run(&self.runner, job, workspace(context).await?).await
    }

    /// `None` if the plugin has no rule.
    async fn claims(&self, context: &Context<'_>) -> Result<Option<bool>> {
        Ok(Some(match self.plugin.rule() {
            None => return Ok(None),
            Some(Rule::Glob(pattern)) => {
                let key = context.tree().identity.with(&context.folder.path).with(pattern);
                let prepare = || {
                    let (tree, folder) = (context.tree().clone(), context.folder.path.clone());
                    let pattern = pattern.to_owned();
                    move || Ok(Claim(!glob::expand(&tree, &folder, &pattern)?.is_empty()))
                };
                context.scan(key, prepare).await?.0
            }
            Some(Rule::Command) => {
                let (job, key) = self.job(context, PluginCommand::Discover);
                let ask = || async { Ok(!self.run(context, job).await?.trim_ascii().is_empty()) };
                context.renders().plugins.claims.get(key, context.fetcher.ages.content, ask).await?
            }
        }))
    }
}

/// The first plugin that claims the source. One that cannot be asked fails the render: to take its
/// source for a plain directory would prune what it generated.
pub(super) async fn discover(context: &Context<'_>) -> Result<Option<Arc<Installed>>> {
    for (_, plugin) in context.renders().plugins.all().await?.iter() {
        let plugin = plugin.clone()?;
        if Box::pin(plugin.claims(context)).await? == Some(true) {
            return Ok(Some(plugin));
        }
    }
    Ok(None)
}

pub(super) async fn required(context: &Context<'_>) -> Result<Arc<Installed>> {
    let name = context.source.plugin.as_ref().map_or("", |plugin| &plugin.name);
    if name.is_empty() {
        let none = || SourceError::Invalid("no plugin's discovery rule matches this source".into());
        return discover(context).await?.ok_or_else(none);
    }

    let all = context.renders().plugins.all().await?;
    let Some((_, plugin)) = all.iter().find(|(known, _)| known == name) else {
        let names: Vec<_> = all.iter().map(|(name, _)| name).collect();
        return Err(SourceError::Invalid(format!(
            "plugin {name} is not installed; these are: {names:?}"
        )));
    };

    let plugin = plugin.clone()?;
    if Box::pin(plugin.claims(context)).await? == Some(false) {
        return Err(SourceError::Invalid(format!(
            "the discovery rule of plugin {name} does not match this source"
        )));
    }
    Ok(plugin)
}

pub(super) async fn render(context: &Context<'_>, plugin: &Installed) -> Result<Output> {
    let (job, key) = plugin.job(context, PluginCommand::Generate);
    let render =
        || async { context.generate(&plugin.runner, job, workspace(context).await?).await };
    let manifests =
        context.cached(Slot { key, volatile: false }, SourceType::Plugin, render).await?;

    Ok(Output { manifests, inputs: context.declared_inputs().await? })
}

/// Those that depend on the source come first.
pub(super) async fn parameters(context: &Context<'_>, plugin: &Installed) -> Result<Vec<Value>> {
    let output = plugin.run(context, plugin.job(context, PluginCommand::Parameters).0).await?;
    let json = if output.trim_ascii().is_empty() { b"[]" } else { &output[..] };
    let refused = |error| SourceError::file("the plugin's parameters", error);
    let mut announced: Vec<Value> = serde_json::from_slice(json).map_err(refused)?;
    announced.extend_from_slice(&plugin.plugin.spec.parameters.fixed);
    Ok(announced)
}

async fn workspace(context: &Context<'_>) -> Result<Workspace> {
    Ok(Workspace::of(context.whole(MAIN, context.tree()).await?))
}

fn environment(context: &Context) -> BTreeMap<String, String> {
    let mut environment = context.environment();
    let Some(plugin) = &context.source.plugin else { return environment };
    let given = plugin
        .env
        .iter()
        .map(|entry| (format!("ARGOCD_ENV_{}", entry.name), context.substitute(&entry.value)));
    environment.extend(given);

    let all = Some(&plugin.parameters).filter(|parameters| !parameters.is_empty());
    environment
        .insert("ARGOCD_APP_PARAMETERS".into(), serde_json::to_string(&all).unwrap_or_default());
    for parameter in &plugin.parameters {
        let mut set = |suffix: String, value: &String| {
            let name = format!("PARAM_{}{suffix}", parameter.name).to_uppercase();
            environment
                .insert(name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"), value.clone());
        };
        parameter.string.iter().for_each(|value| set(String::new(), value));
        parameter
            .array
            .iter()
            .flatten()
            .enumerate()
            .for_each(|(index, value)| set(format!("_{index}"), value));
        parameter.map.iter().flatten().for_each(|(key, value)| set(format!("_{key}"), value));
    }

    environment
}
