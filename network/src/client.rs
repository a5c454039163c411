//! The one builder of HTTP clients.

use std::time::Duration;

use argosy_model::{Config, error_chain};
use reqwest::redirect::{Attempt, Policy};
use reqwest::{Client, ClientBuilder};

use crate::{ClientCertificate, Proxy, SetupError, Trust};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_REDIRECTS: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct HttpOptions {
    pub trust: Trust,
    pub client_certificate: Option<ClientCertificate>,
    pub proxy: Proxy,
    pub redirects: Redirects,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Redirects {
    #[default]
    Anywhere,
    /// For credentials in a header other than Authorization, which a client would pass on.
    SameOrigin,
    Never,
}

impl HttpOptions {
    /// Trusts the system's authorities, and those that `argocd-tls-certs-cm` has for the URL's host.
    pub fn for_url(config: &Config, url: &str) -> Self {
        let trust = Trust::system().and(trusted_certificates(config, url).unwrap_or_default());
        Self { trust, ..Self::default() }
    }

    /// A client whose requests each end within `deadline`.
    pub fn client(&self, deadline: Duration) -> Result<Client, SetupError> {
        self.client_with(|builder| builder.timeout(deadline))
    }

    /// For a caller with timeouts of its own.
    pub fn client_with(
        &self,
        timeouts: impl FnOnce(ClientBuilder) -> ClientBuilder,
    ) -> Result<Client, SetupError> {
        let mut tls = self.trust.client_config(self.client_certificate.as_ref())?;
        tls.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        let proxies = self.proxy.rules()?;

        let builder = Client::builder()
            .user_agent(concat!("argosy/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .tls_backend_preconfigured(tls)
            .proxy(reqwest::Proxy::custom(move |url| proxies.for_url(url).cloned()))
            .redirect(self.redirects.policy());
        timeouts(builder).build().map_err(|error| SetupError::Tls(error_chain(&error)))
    }
}

impl Redirects {
    fn policy(self) -> Policy {
        let within_origin = |attempt: Attempt<'_>| match attempt.previous() {
            [first, rest @ ..]
                if rest.len() < MAX_REDIRECTS && first.origin() == attempt.url().origin() =>
            {
                attempt.follow()
            }
            _ => attempt.stop(),
        };

        match self {
            Self::Anywhere => Policy::limited(MAX_REDIRECTS),
            Self::SameOrigin => Policy::custom(within_origin),
            Self::Never => Policy::none(),
        }
    }
}

/// What `argocd-tls-certs-cm` has for the URL's host, in PEM.
pub fn trusted_certificates<'a>(config: &'a Config, url: &str) -> Option<&'a str> {
    let url = if url.contains("://") { url.to_owned() } else { format!("https://{url}") };
    let host = url::Url::parse(&url).ok()?.host_str()?.to_lowercase();
    config.config_map("argocd-tls-certs-cm")?.get(&host)
}
