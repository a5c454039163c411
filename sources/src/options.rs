//! What an administrator can tune.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use crate::LocalRepos;
use crate::limits::{MANIFEST_BYTES, MB, UNPACKED_BYTES};

#[derive(Clone)]
pub struct SourcesOptions {
    /// Mirrors, charts and renders. It may be deleted at any moment.
    pub cache_dir: PathBuf,
    /// Where `argosy renderer` listens. Without it, tools run as children of this process.
    pub renderer_socket: Option<PathBuf>,
    /// Holds the sockets of plugin sidecars, and the YAML files of plugins to run as children.
    pub plugin_dir: Option<PathBuf>,
    pub local: LocalRepos,
    /// How many tools run at once.
    pub parallelism: usize,
    pub tool_timeout: Duration,
    /// Rendered manifests kept in memory.
    pub memory_bytes: usize,
    /// Rendered manifests, charts and OCI layers kept on disk.
    pub disk_bytes: u64,
    /// All plain manifests of one source together.
    pub manifest_bytes: usize,
    /// A chart or OCI layer once it is unpacked.
    pub unpacked_bytes: usize,
    pub submodules: bool,
    /// Which layers of an OCI artifact hold manifests.
    pub oci_media_types: Vec<String>,
    /// Where to look for `git`, `gpgv`, `helm` and `kustomize`.
    pub search_path: OsString,
    /// The `argosy` binary, which evaluates Jsonnet in a child. The default is the running program.
    pub executable: Option<PathBuf>,
    /// Lets `git` and plugins use the caller's environment, Git settings and SSH agent.
    pub as_user: bool,
}

impl Default for SourcesOptions {
    fn default() -> Self {
        let oci_media_types = [
            "application/vnd.oci.image.layer.v1.tar",
            "application/vnd.oci.image.layer.v1.tar+gzip",
            crate::registry::CHART_LAYER,
        ];

        Self {
            cache_dir: std::env::temp_dir().join("argosy"),
            renderer_socket: None,
            plugin_dir: None,
            local: LocalRepos::default(),
            parallelism: std::thread::available_parallelism().map_or(2, |cores| cores.get().min(8)),
            tool_timeout: Duration::from_secs(90),
            memory_bytes: 32 * MB,
            disk_bytes: 1024 * MB as u64,
            manifest_bytes: MANIFEST_BYTES,
            unpacked_bytes: UNPACKED_BYTES,
            submodules: true,
            oci_media_types: oci_media_types.map(String::from).into(),
            search_path: crate::process::search_path(),
            executable: None,
            as_user: false,
        }
    }
}
