//! HTTP clients that trust what the administrator trusts.

use std::io::Write;
use std::time::Duration;

use argosy_model::{Config, error_chain};
use reqwest::{Certificate, Client, Identity, NoProxy, Proxy, Response, redirect};
use secrecy::{ExposeSecret, SecretString};

use crate::SourceError;
use crate::error::Result;
use crate::limits::{FETCH_TIME, STALL_TIME, too_large};

#[derive(Clone, Debug, Default)]
pub struct HttpOptions {
    /// Its host picks the certificates in `argocd-tls-certs-cm`.
    pub url: String,
    /// Accepts any server certificate.
    pub insecure: bool,
    pub proxy: String,
    pub no_proxy: String,
    /// More certificate authorities to trust.
    pub ca_pem: Option<String>,
    /// A certificate and its key, both in PEM.
    pub client_certificate: Option<(String, SecretString)>,
    /// Follows no redirect to another origin, for credentials in a header other than Authorization.
    pub same_origin_only: bool,
}

/// Building a client reads the system's certificates, so keep it for further requests.
pub fn http_client(config: &Config, options: &HttpOptions) -> Result<Client> {
    let configured = trusted_certificates(config, &options.url);
    let bundles: Vec<_> = configured.into_iter().chain(options.ca_pem.as_deref()).collect();
    HttpOptions { ca_pem: Some(bundles.join("\n")), ..options.clone() }.client()
}

pub(crate) fn trusted_certificates<'a>(config: &'a Config, url: &str) -> Option<&'a str> {
    let url = if url.contains("://") { url.to_owned() } else { format!("https://{url}") };
    let host = url::Url::parse(&url).ok()?.host_str()?.to_lowercase();
    config.config_map("argocd-tls-certs-cm")?.data.get(&host).map(String::as_str)
}

impl HttpOptions {
    pub(crate) fn client(&self) -> Result<Client> {
        let bad = |what: &'static str| {
            move |error: reqwest::Error| {
                let cause = error_chain(&error.without_url());
                SourceError::Invalid(format!("the {what} cannot be used: {cause}"))
            }
        };
        let authorities =
            Certificate::from_pem_bundle(self.ca_pem.as_deref().unwrap_or("").as_bytes());
        let mut builder = Client::builder()
            .user_agent(concat!("argosy/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(Duration::from_secs(15))
            .read_timeout(STALL_TIME)
            .timeout(FETCH_TIME)
            .tls_danger_accept_invalid_certs(self.insecure)
            .tls_certs_merge(authorities.map_err(bad("CA certificate"))?);
        if let Some((certificate, key)) = &self.client_certificate {
            let pem = format!("{certificate}\n{}", key.expose_secret());
            let identity = Identity::from_pem(pem.as_bytes()).map_err(bad("client certificate"))?;
            builder = builder.identity(identity);
        }
        if self.same_origin_only {
            builder =
                builder.redirect(redirect::Policy::custom(|attempt| match attempt.previous() {
                    [first, rest @ ..]
                        if rest.len() < 10 && first.origin() == attempt.url().origin() =>
                    {
                        attempt.follow()
                    }
                    _ => attempt.stop(),
                }));
        }
        if !self.proxy.is_empty() {
            let proxy = Proxy::all(&self.proxy).map_err(bad("proxy"))?;
            builder = builder.proxy(proxy.no_proxy(NoProxy::from_string(&self.no_proxy)));
        }
        builder.build().map_err(bad("TLS settings"))
    }
}

/// Copies the body of a successful response. Errors are causes, for the caller to attribute.
pub(crate) async fn download(
    response: reqwest::Result<Response>,
    limit: usize,
    sink: &mut impl Write,
) -> Result<(), String> {
    let cause = |error: reqwest::Error| error_chain(&error.without_url());
    let mut response = response.and_then(Response::error_for_status).map_err(cause)?;
    let (announced, mut size) = (response.content_length().unwrap_or(0), 0);
    while let Some(chunk) = response.chunk().await.map_err(cause)? {
        size += chunk.len();
        if size > limit || announced > limit as u64 {
            return Err(too_large("the answer", limit).to_string());
        }
        sink.write_all(&chunk).map_err(|error| error.to_string())?;
    }
    Ok(())
}
