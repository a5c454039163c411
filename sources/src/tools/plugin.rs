//! A config management plugin, as its `plugin.yaml` describes it.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::process::Command;

use crate::SourceError;
use crate::error::Result;
use crate::process::{self, ProcessError};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum PluginCommand {
    /// Prints something if the plugin takes the source.
    Discover,
    Generate,
    /// Prints the parameters that depend on the source.
    Parameters,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Plugin {
    kind: String,
    metadata: Metadata,
    pub spec: Spec,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Metadata {
    name: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Spec {
    version: Value,
    init: Invocation,
    generate: Invocation,
    discover: Discover,
    pub parameters: Parameters,
    pub preserve_file_mode: bool,
    pub provide_git_creds: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Invocation {
    command: Vec<String>,
    args: Vec<String>,
    /// Of `discover.find` only.
    glob: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Discover {
    file_name: String,
    find: Invocation,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Parameters {
    #[serde(rename = "static")]
    pub fixed: Vec<Value>,
    dynamic: Invocation,
}

/// How a plugin tells which sources are for it.
pub(crate) enum Rule<'a> {
    Glob(&'a str),
    Command,
}

type Start<'a> = &'a (dyn Fn(&str, &[String]) -> Result<Command, ProcessError> + Sync);

impl Plugin {
    pub fn load(path: &Path) -> Result<Self> {
        let refused = |why: &dyn std::fmt::Display| SourceError::file(path.display(), why);
        let bytes = std::fs::read(path).map_err(|error| refused(&error))?;
        let documents =
            argosy_model::yaml::read_documents(&bytes).map_err(|error| refused(&error))?;
        let [mut document] =
            <[Value; 1]>::try_from(documents).map_err(|_| refused(&"it must hold one document"))?;
        drop_nulls(&mut document);

        let plugin: Self = argosy_model::parse_value(document).map_err(|error| refused(&error))?;
        let faults = [
            (plugin.kind != "ConfigManagementPlugin", "its kind must be ConfigManagementPlugin"),
            (plugin.metadata.name.is_empty(), "it has no metadata.name"),
            (plugin.name().contains('/'), "its name must not have a slash"),
            (plugin.spec.generate.command.is_empty(), "it has no spec.generate.command"),
        ];

        faults
            .into_iter()
            .find(|(found, _)| *found)
            .map_or(Ok(plugin), |(_, why)| Err(refused(&why)))
    }

    /// What an Application calls it.
    pub fn name(&self) -> String {
        match &self.spec.version {
            Value::String(version) if !version.is_empty() => {
                format!("{}-{version}", self.metadata.name)
            }
            Value::Number(version) => format!("{}-{version}", self.metadata.name),
            _ => self.metadata.name.clone(),
        }
    }

    pub fn rule(&self) -> Option<Rule<'_>> {
        let Discover { file_name, find } = &self.spec.discover;
        let glob = [file_name, &find.glob].into_iter().find(|glob| !glob.is_empty());
        glob.map(|glob| Rule::Glob(glob)).or((!find.command.is_empty()).then_some(Rule::Command))
    }

    pub(super) async fn run(
        &self,
        step: PluginCommand,
        start: Start<'_>,
        timeout: Duration,
    ) -> Result<Vec<u8>, ProcessError> {
        let spec = &self.spec;
        let during = |stage: &'static str| {
            move |error| ProcessError::Failed(format!("{} ({stage}): {error}", self.name()))
        };

        match step {
            PluginCommand::Discover => match spec.discover.find.run(start, timeout).await {
                Err(ProcessError::Failed(_)) => Ok(Vec::new()),
                answer => answer.map_err(during("discover")),
            },
            PluginCommand::Parameters => {
                spec.parameters.dynamic.run(start, timeout).await.map_err(during("parameters"))
            }
            PluginCommand::Generate => {
                spec.init.run(start, timeout).await.map_err(during("init"))?;
                spec.generate.run(start, timeout).await.map_err(during("generate"))
            }
        }
    }
}

impl Invocation {
    async fn run(&self, start: Start<'_>, timeout: Duration) -> Result<Vec<u8>, ProcessError> {
        let Some((program, arguments)) = self.command.split_first() else { return Ok(Vec::new()) };
        process::run(start(program, arguments)?.args(&self.args), &[], timeout).await?.into_stdout()
    }
}

/// A key without a value means the default.
fn drop_nulls(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|_, field| !field.is_null());
        fields.values_mut().for_each(drop_nulls);
    }
}
