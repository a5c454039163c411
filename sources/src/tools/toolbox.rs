//! Starts the tools, wherever this code runs.

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use tokio::process::Command;

use super::{Failure, Job, MAIN, Plugin, Tool};
use crate::process::{self, ProcessError};

/// The starts of the variables that a tool gets from a process that also holds the operator's credentials.
const INHERITED: [&str; 9] = [
    "GNUPGHOME",
    "HELM_",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "KUSTOMIZE_",
    "NO_PROXY",
    "SOPS_",
    "SSL_CERT_",
    "XDG_",
];

/// Kustomize has these since 5.3.
const NEWER_FLAGS: [&str; 2] = ["--helm-api-versions", "--helm-kube-version"];

#[derive(Clone)]
pub(crate) struct Toolbox {
    pub search_path: OsString,
    pub executable: Option<PathBuf>,
    pub timeout: Duration,
    pub plugin: Option<Plugin>,
    /// Whether tools see this process's whole environment, as they do in a sidecar.
    pub shares_environment: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Description {
    /// Changes when a tool or the plugin does.
    pub version: String,
    pub plugin: Option<Plugin>,
}

impl Toolbox {
    /// A program's size and date stand for its version: asking it would cost as much as a render.
    pub fn describe(&self) -> Description {
        let stamp = |program| {
            let file = process::locate(program, &self.search_path).ok()?.metadata().ok()?;
            Some((file.len(), file.mtime()))
        };
        let parts = (env!("CARGO_PKG_VERSION"), stamp("helm"), stamp("kustomize"), &self.plugin);
        let version = crate::cache::Key::of("tools").with_json(&parts).to_string();
        Description { version, plugin: self.plugin.clone() }
    }

    pub fn keeps_modes(&self) -> bool {
        self.plugin.as_ref().is_none_or(|plugin| plugin.spec.preserve_file_mode)
    }

    /// Runs `job` on the files in `folder`, and removes them.
    pub async fn run_in(&self, folder: TempDir, job: &Job) -> Result<Vec<u8>, Failure> {
        let gone =
            |error: std::io::Error| Failure::Workspace(format!("the workspace is gone: {error}"));
        let root = folder.path().canonicalize().map_err(gone)?;
        let result = self.run(&root, job).await;
        let intact = root.join(MAIN).metadata();
        let _ = tokio::task::spawn_blocking(move || drop(folder)).await;
        intact.map_err(gone)?;
        result.map_err(|error| Failure::Tool(without_workspace(&error.to_string(), &root)))
    }

    async fn run(&self, root: &Path, job: &Job) -> Result<Vec<u8>, ProcessError> {
        let start = |program: &str, arguments: &[String]| {
            let mut command = self.command(root, job, program)?;
            command.args(arguments);
            Ok::<_, ProcessError>(command)
        };
        let (command, input) = match (&job.tool, &self.plugin) {
            (Tool::Plugin(step), Some(plugin)) => {
                return plugin.run(*step, &start, self.timeout).await;
            }
            (Tool::Plugin(_), None) => {
                return Err(ProcessError::Failed("this renderer has no plugin".into()));
            }
            (Tool::Helm { arguments, pulls }, _) => {
                for pull in pulls {
                    self.output(start("helm", pull)?, &[]).await?;
                }
                (start("helm", arguments)?, Vec::new())
            }
            (Tool::Kustomize { program, arguments }, _) => {
                match self.output(start(program, arguments)?, &[]).await {
                    Err(error)
                        if NEWER_FLAGS.iter().any(|flag| {
                            error.to_string().contains(&format!("unknown flag: {flag}"))
                        }) => {}
                    outcome => return outcome,
                }
                let known = arguments
                    .iter()
                    .filter(|it| !NEWER_FLAGS.iter().any(|flag| it.starts_with(flag)));
                (start(program, &known.cloned().collect::<Vec<_>>())?, Vec::new())
            }
            (Tool::Jsonnet(evaluation), _) => {
                let own = self.executable.clone().map_or_else(std::env::current_exe, Ok)?;
                let mut command =
                    start(&own.to_string_lossy(), &["renderer".into(), "--jsonnet".into()])?;
                command.current_dir(root.join(MAIN));
                (command, serde_json::to_vec(evaluation).map_err(std::io::Error::other)?)
            }
        };
        self.output(command, &input).await
    }

    async fn output(&self, mut command: Command, input: &[u8]) -> Result<Vec<u8>, ProcessError> {
        process::run(&mut command, input, self.timeout).await?.into_stdout()
    }

    fn command(&self, root: &Path, job: &Job, program: &str) -> Result<Command, ProcessError> {
        let folder = root.join(&job.folder);
        let path = if program.contains('/') {
            folder.join(program)
        } else {
            process::locate(program, &self.search_path)?
        };

        let mut command = Command::new(path);
        if !self.shares_environment {
            let is_inherited =
                |name: &str| INHERITED.iter().any(|start| name.to_uppercase().starts_with(start));
            command.env_clear().envs(
                std::env::vars_os().filter(|(name, _)| is_inherited(&name.to_string_lossy())),
            );
        }
        if !(self.shares_environment && self.plugin.is_some()) {
            command.env("HOME", root).env("TMPDIR", root);
            // Kustomize clones what this process did not recognise as a remote base.
            command.env("GIT_ALLOW_PROTOCOL", "http:https").env("GIT_TERMINAL_PROMPT", "0");
            // Collecting less often saves a short-lived Go program a quarter of its time.
            command.env("GOGC", "400").env("GOMEMLIMIT", "512MiB");
        }

        command.current_dir(folder).env("PATH", &self.search_path).envs(&job.environment);
        Ok(command)
    }
}

/// Makes a message speak of the repository, and be the same at each attempt.
fn without_workspace(message: &str, root: &Path) -> String {
    let root = root.to_string_lossy();
    let lines = message.lines().filter(|line| !line.contains("found symbolic link in path"));
    let message = lines.collect::<Vec<_>>().join("\n");
    message
        .replace(&format!("{root}/{MAIN}/"), "")
        .replace(&format!("{root}/{MAIN}"), ".")
        .replace(&*root, "..")
}
