//! The flags of the API and the web pages.

use argosy_server::ServerOptions;

#[derive(clap::Args)]
#[group(id = "server")]
pub struct Flags {
    /// Serve plain HTTP, for use behind a proxy that ends TLS
    #[arg(long, env = "ARGOSY_INSECURE")]
    pub insecure: bool,
}

impl Flags {
    pub fn options(&self) -> ServerOptions {
        ServerOptions { insecure: self.insecure, ..ServerOptions::default() }
    }
}
