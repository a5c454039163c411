//! The flags of the API and the web pages.

use argosy_scripts::Customizations;
use argosy_server::{ServerOptions, TlsPolicy, TlsVersion};

#[derive(clap::Args)]
#[group(id = "server")]
pub struct Flags {
    /// Serve plain HTTP, for use behind a proxy that ends TLS
    #[arg(long, env = "ARGOSY_INSECURE")]
    pub insecure: bool,
    /// The path under which a proxy publishes the server, such as /argosy
    #[arg(long, env = "ARGOSY_ROOT_PATH", default_value = "/", value_name = "PATH")]
    root_path: String,
    /// Where Dex listens, if dex.config is set
    #[arg(
        long,
        env = "ARGOSY_DEX_SERVER",
        default_value = "http://argocd-dex-server:5556",
        value_name = "URL"
    )]
    dex_server: String,
    /// The oldest version of TLS to accept
    #[arg(long, env = "ARGOSY_TLS_MIN_VERSION", default_value = "1.2", value_parser = tls_version, value_name = "VERSION")]
    tls_min_version: TlsVersion,
    /// The newest version of TLS to accept
    #[arg(long, env = "ARGOSY_TLS_MAX_VERSION", default_value = "1.3", value_parser = tls_version, value_name = "VERSION")]
    tls_max_version: TlsVersion,
    /// The only cipher suites for TLS 1.2, with colons between
    #[arg(long, env = "ARGOSY_TLS_CIPHERS", value_delimiter = ':', value_name = "LIST")]
    tls_ciphers: Vec<String>,
    /// The X-Frame-Options of every answer [default: sameorigin]
    #[arg(long, env = "ARGOSY_X_FRAME_OPTIONS", value_name = "VALUE")]
    x_frame_options: Option<http::HeaderValue>,
    /// Let the API start a sync with Replace=true
    #[arg(long, env = "ARGOSY_SYNC_REPLACE_ALLOWED", default_value = "true")]
    sync_replace_allowed: bool,
}

impl Flags {
    pub fn options(&self, customizations: Customizations) -> ServerOptions {
        ServerOptions {
            insecure: self.insecure,
            root_path: self.root_path.clone(),
            dex_server: self.dex_server.clone(),
            tls: TlsPolicy {
                min_version: Some(self.tls_min_version),
                max_version: Some(self.tls_max_version),
                ciphers: self.tls_ciphers.clone(),
            },
            forbids_replace: !self.sync_replace_allowed,
            frame_options: self.x_frame_options.clone(),
            customizations,
        }
    }
}

fn tls_version(text: &str) -> Result<TlsVersion, &'static str> {
    match text {
        "1.0" | "1.1" | "1.2" => Ok(TlsVersion::V1_2),
        "1.3" => Ok(TlsVersion::V1_3),
        _ => Err("it must be 1.2 or 1.3"),
    }
}
