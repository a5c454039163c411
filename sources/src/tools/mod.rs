//! Running Helm, Kustomize, Jsonnet and plugins on a private copy of their inputs.
//!
//! A [`Job`] and its [`Workspace`] hold no repository's credential. They go to a [`Toolbox`], which is either in
//! this process or behind the socket of `argosy renderer`.

mod jsonnet;
mod jsonnet_errors;
mod plugin;
mod sidecar;
mod toolbox;
mod wire;
mod workspace;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use jsonnet::Evaluation;
pub use jsonnet::evaluate_jsonnet;
pub(crate) use plugin::{Plugin, PluginCommand, Rule};
use serde::{Deserialize, Serialize};
pub use sidecar::{Sidecar, SidecarOptions};
pub(crate) use toolbox::{Description, Toolbox};
pub(crate) use workspace::{MAIN, Mount, Workspace};

use crate::SourceError;
use crate::cache::Disk;
use crate::error::{Result, blocking};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Job {
    pub tool: Tool,
    /// Where in the workspace it runs.
    pub folder: String,
    pub environment: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Tool {
    Helm {
        arguments: Vec<String>,
        /// The arguments of each `helm pull` that comes first.
        pulls: Vec<Vec<String>>,
    },
    Kustomize {
        program: String,
        arguments: Vec<String>,
    },
    Jsonnet(Evaluation),
    Plugin(PluginCommand),
}

#[derive(Clone)]
pub(crate) enum Runner {
    Here(Arc<Toolbox>, Arc<Disk>),
    Sidecar { socket: PathBuf, timeout: Duration },
}

impl Runner {
    pub async fn describe(&self) -> Result<Description> {
        match self {
            Self::Here(toolbox, _) => Ok(toolbox.describe()),
            Self::Sidecar { socket, .. } => {
                let socket = socket.clone();
                blocking(move || wire::describe(&socket)).await
            }
        }
    }

    /// What the tool printed.
    pub async fn run(&self, job: Job, workspace: Workspace) -> Result<Vec<u8>> {
        match self.clone() {
            Self::Here(toolbox, disk) => {
                let modes = toolbox.keeps_modes();
                let folder = blocking(move || {
                    let folder = disk.scratch_folder()?;
                    workspace.write_to(folder.path(), modes).map(|()| folder)
                });
                toolbox
                    .run_in(folder.await?, &job)
                    .await
                    .map_err(|failure| failure.into_error(&job))
            }
            Self::Sidecar { socket, timeout } => {
                blocking(move || wire::run(&socket, timeout, &job, &workspace)).await
            }
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Failure {
    Tool(String),
    /// The workspace was deleted under the tool, so even its success proves nothing.
    Workspace(String),
}

impl Failure {
    fn into_error(self, job: &Job) -> SourceError {
        let tool = match &job.tool {
            Tool::Helm { .. } => "helm template",
            Tool::Kustomize { .. } => "kustomize build",
            Tool::Jsonnet(_) => "jsonnet",
            Tool::Plugin(_) => "the plugin",
        };

        match self {
            Self::Tool(message) => SourceError::tool(tool, message),
            Self::Workspace(message) => SourceError::Storage(message),
        }
    }
}
