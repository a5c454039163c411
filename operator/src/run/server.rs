//! The flags of the API and the web pages.

use argosy_scripts::Customizations;
use argosy_server::ServerOptions;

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
}

impl Flags {
    pub fn options(&self, customizations: Customizations) -> ServerOptions {
        ServerOptions {
            insecure: self.insecure,
            root_path: self.root_path.clone(),
            dex_server: self.dex_server.clone(),
            customizations,
        }
    }
}
