//! The flags for fetching and rendering.

use std::path::PathBuf;
use std::time::Duration;

use argosy_sources::SourcesOptions;
use bytesize::ByteSize;

#[derive(clap::Args)]
#[group(id = "sources")]
pub struct Flags {
    /// Where `argosy renderer` listens [default: tools run as children of this process]
    #[arg(long, env = "ARGOSY_RENDERER_SOCKET", value_name = "PATH")]
    renderer_socket: Option<PathBuf>,
    /// A folder with the sockets of plugin sidecars, or with plugins' YAML files
    #[arg(long, env = "ARGOSY_PLUGIN_DIR", value_name = "DIR")]
    plugin_dir: Option<PathBuf>,
    /// How many tools run at once; 0 means the number of cores, up to 8
    #[arg(long, env = "ARGOSY_RENDER_PARALLELISM", default_value = "0", value_name = "N")]
    render_parallelism: usize,
    /// How long a tool may run
    #[arg(long, env = "ARGOSY_RENDER_TIMEOUT", default_value = "90s", value_parser = argosy_model::duration::parse, value_name = "TIME")]
    render_timeout: Duration,
    /// Megabytes of rendered manifests to keep in memory
    #[arg(long, env = "ARGOSY_CACHE_MEMORY_MB", default_value = "32", value_name = "N")]
    cache_memory_mb: u16,
    /// Megabytes of rendered manifests, charts and OCI layers to keep on disk
    #[arg(long, env = "ARGOSY_CACHE_DISK_MB", default_value = "1024", value_name = "N")]
    cache_disk_mb: u32,
    /// The most that a source's plain manifests may weigh together
    #[arg(long, env = "ARGOSY_MAX_MANIFESTS_SIZE", default_value = "10Mi", value_name = "SIZE")]
    max_manifests_size: ByteSize,
    /// The most that a chart or an OCI layer may weigh once it is unpacked
    #[arg(long, env = "ARGOSY_MAX_UNPACKED_SIZE", default_value = "1Gi", value_name = "SIZE")]
    max_unpacked_size: ByteSize,
    /// Fetch Git submodules
    #[arg(long, env = "ARGOSY_GIT_SUBMODULES", default_value = "true")]
    git_submodules: bool,
    /// The media types of OCI layers that hold manifests [default: tar, tar+gzip and Helm's]
    #[arg(long, env = "ARGOSY_OCI_LAYER_MEDIA_TYPES", value_delimiter = ',', value_name = "LIST")]
    oci_layer_media_types: Option<Vec<String>>,
}

impl Flags {
    pub fn options(&self, cache_dir: PathBuf) -> SourcesOptions {
        let bytes = |size: ByteSize| usize::try_from(size.as_u64()).unwrap_or(usize::MAX);
        let defaults = SourcesOptions::default();
        SourcesOptions {
            cache_dir,
            renderer_socket: self.renderer_socket.clone(),
            plugin_dir: self.plugin_dir.clone(),
            parallelism: Some(self.render_parallelism)
                .filter(|n| *n > 0)
                .unwrap_or(defaults.parallelism),
            tool_timeout: self.render_timeout,
            memory_bytes: usize::from(self.cache_memory_mb) << 20,
            disk_bytes: u64::from(self.cache_disk_mb) << 20,
            manifest_bytes: bytes(self.max_manifests_size),
            unpacked_bytes: bytes(self.max_unpacked_size),
            submodules: self.git_submodules,
            oci_media_types: self.oci_layer_media_types.clone().unwrap_or(defaults.oci_media_types),
            ..defaults
        }
    }
}
