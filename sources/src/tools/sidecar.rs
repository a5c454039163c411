//! `argosy renderer`: runs tools for the operator, in a container that has no credentials.

use std::io::{self, BufReader};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;
use tokio::net::UnixListener;
use tokio::task::spawn_blocking;

use super::wire::{self, Request};
use super::{Failure, Job, Plugin, Toolbox, workspace};
use crate::SourceError;
use crate::error::Result;
use crate::limits::STALL_TIME;

pub struct SidecarOptions {
    /// The socket to create. In a folder, it is named after the plugin, or `renderer.sock`.
    pub socket: PathBuf,
    /// A `plugin.yaml` to serve in place of the built-in tools.
    pub plugin: Option<PathBuf>,
    pub timeout: Duration,
}

pub struct Sidecar {
    listener: UnixListener,
    socket: PathBuf,
    toolbox: Arc<Toolbox>,
}

impl Sidecar {
    pub fn bind(options: SidecarOptions) -> Result<Self> {
        let plugin = options.plugin.as_deref().map(Plugin::load).transpose()?;
        let mut socket = options.socket;
        if socket.is_dir() {
            socket
                .push(format!("{}.sock", plugin.as_ref().map_or("renderer".into(), Plugin::name)));
        }

        let listener =
            listen(&socket).map_err(|error| SourceError::file(socket.display(), error))?;
        let toolbox = Toolbox {
            search_path: crate::process::search_path(),
            executable: None,
            timeout: options.timeout,
            plugin,
            shares_environment: true,
        };
        Ok(Self { listener, socket, toolbox: Arc::new(toolbox) })
    }

    pub fn socket(&self) -> &Path {
        &self.socket
    }

    /// Serves until it is dropped. The socket then stays: while a plugin is down, its sources must
    /// fail rather than be taken for plain directories.
    pub async fn serve(self) {
        loop {
            let (accepted, toolbox) = (self.listener.accept().await, self.toolbox.clone());
            match accepted.and_then(|(stream, _)| stream.into_std()) {
                Ok(stream) => drop(tokio::spawn(async move {
                    if let Err(error) = answer(stream, &toolbox).await {
                        tracing::warn!(%error, "a request was abandoned");
                    }
                })),
                Err(error) => {
                    tracing::warn!(%error, "could not accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }
}

fn listen(socket: &Path) -> io::Result<UnixListener> {
    let left_over = socket.metadata().is_ok_and(|found| found.file_type().is_socket());
    if left_over && UnixStream::connect(socket).is_err() {
        std::fs::remove_file(socket)?;
    }
    let listener = UnixListener::bind(socket)?;
    std::fs::set_permissions(socket, std::fs::Permissions::from_mode(0o660))?;
    Ok(listener)
}

async fn answer(stream: UnixStream, toolbox: &Toolbox) -> io::Result<()> {
    stream.set_nonblocking(false)?;
    stream.set_read_timeout(Some(STALL_TIME))?;
    stream.set_write_timeout(Some(STALL_TIME))?;

    let (input, modes) = (stream.try_clone()?, toolbox.keeps_modes());
    let answer = match spawn_blocking(move || receive(input, modes)).await? {
        Ok(None) => Ok(serde_json::to_vec(&toolbox.describe())?),
        Ok(Some((job, folder))) => toolbox.run_in(folder, &job).await,
        Err(error) => {
            Err(Failure::Workspace(format!("the renderer could not take the files: {error}")))
        }
    };
    spawn_blocking(move || wire::write_answer(&stream, &answer)).await?
}

fn receive(stream: UnixStream, modes: bool) -> io::Result<Option<(Job, TempDir)>> {
    let mut input = BufReader::new(stream);
    let Request::Run(job) = serde_json::from_slice(&wire::read_frame(&mut input)?)? else {
        return Ok(None);
    };

    let folder = tempfile::tempdir()?;
    workspace::read_tar(&mut input, folder.path(), modes)?;
    wire::expect_complete(input)?;
    Ok(Some((job, folder)))
}
