//! How Argosy reaches anything outside itself: one rule for certificates, one for proxies, one
//! builder of HTTP clients, and the identities of the three large clouds.

mod body;
mod client;
pub mod cloud;
mod dialer;
mod proxy;
mod tls;

pub use self::body::{BodyError, copy_body, read_body};
pub use self::client::{HttpOptions, Redirects, trusted_certificates};
pub use self::dialer::{Dialer, Socket, dialer};
pub use self::proxy::Proxy;
pub use self::tls::{ClientCertificate, Trust};

/// A setting with which no connection can be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    #[error("the CA certificate cannot be used: {0}")]
    Authority(String),
    #[error("the client certificate cannot be used: {0}")]
    ClientCertificate(String),
    #[error("the proxy must be an http, https or socks5 URL")]
    Proxy,
    #[error("could not set up TLS: {0}")]
    Tls(String),
}
